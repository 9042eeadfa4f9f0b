; The end of the program is sought four bytes at a time. The last word reaches past the string, which must not
; make the length unknown.
; check: define internal i32 @run.spec.
; check-not: {{switch|load}}
; check: mul i32
; check-not: {{switch|load}}
target datalayout = "e"

@text = internal constant [10 x i8] c"tataatata\00", align 4

define i32 @run(ptr %text, i32 %x) {
entry:
  br label %words
words:
  %word_at = phi ptr [ %text, %entry ], [ %next_word, %words ]
  %next_word = getelementptr i32, ptr %word_at, i64 1
  %word = load i32, ptr %word_at
  %borrowed = sub i32 %word, u0x01010101
  %inverted = xor i32 %word, -1
  %both = and i32 %borrowed, %inverted
  %zeros = and i32 %both, u0x80808080
  %has_end = icmp ne i32 %zeros, 0
  br i1 %has_end, label %bytes, label %words
bytes:
  %end = phi ptr [ %word_at, %words ], [ %next_byte, %bytes ]
  %next_byte = getelementptr i8, ptr %end, i64 1
  %byte = load i8, ptr %end
  %is_end = icmp eq i8 %byte, 0
  br i1 %is_end, label %loop, label %bytes
loop:
  %pc = phi ptr [ %text, %bytes ], [ %next, %add ], [ %next, %triple ]
  %acc = phi i32 [ %x, %bytes ], [ %sum, %add ], [ %tripled, %triple ]
  %has_more = icmp ne ptr %pc, %end
  br i1 %has_more, label %dispatch, label %done
dispatch:
  %next = getelementptr i8, ptr %pc, i64 1
  %op = load i8, ptr %pc
  switch i8 %op, label %done [ i8 97, label %add i8 116, label %triple ]
add:
  %sum = add i32 %acc, 7
  br label %loop
triple:
  %tripled = mul i32 %acc, 3
  br label %loop
done:
  ret i32 %acc
}

define i32 @user(i32 %x) {
  %r = call i32 @run(ptr @text, i32 %x)
  ret i32 %r
}
