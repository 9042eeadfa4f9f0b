; `mark` rewinds the iterator if the accumulator is small, and otherwise only saves the start in it. LLVM has
; merged the two stores into one at a selected address. Kept apart, each has its field, and the counter stays known.
; check: define internal i32 @run.spec.
; check-not: {{switch|call|load i8}}
; check: add i32 {{%\w+}}, 7
; check-not: {{switch|call|load i8}}
; check: define i32 @main(
%Iterator = type { ptr, ptr }

@code = internal constant [5 x i8] c"\01\02\01\03\00"
@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)

define i32 @run(ptr %code, i32 %x) {
entry:
  %iterator = alloca %Iterator
  %mark_at = getelementptr %Iterator, ptr %iterator, i32 0, i32 1
  store ptr %code, ptr %iterator
  store ptr null, ptr %mark_at
  br label %loop
loop:
  %acc = phi i32 [ %x, %entry ], [ %sum, %add ], [ %tripled, %triple ], [ %acc, %mark ]
  %pc = load ptr, ptr %iterator
  %next = getelementptr i8, ptr %pc, i64 1
  store ptr %next, ptr %iterator
  %op = load i8, ptr %pc
  switch i8 %op, label %done [ i8 1, label %add i8 2, label %triple i8 3, label %mark ]
add:
  %sum = add i32 %acc, 7
  br label %loop
triple:
  %tripled = mul i32 %acc, 3
  br label %loop
mark:
  %small = icmp ult i32 %acc, 1000
  %field = select i1 %small, ptr %iterator, ptr %mark_at
  store ptr %code, ptr %field
  br label %loop
done:
  ret i32 %acc
}

define i32 @main(i32 %argc) {
  %r0 = call i32 @run(ptr @code, i32 %argc)
  call i32 (ptr, ...) @printf(ptr @format, i32 %r0)
  ret i32 0
}
