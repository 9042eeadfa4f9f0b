; LLVM makes a loop of @run and @again once it has inlined one into the other. It would not find the sum
; behind the many exits that @run, unfolded in place, would have.
; options: --force
; check-not: add i32 %x, 7
@first = internal constant [6 x i8] c"\01\03\02\03\01\00"

define internal i32 @run(i32 %x, i32 %depth) {
entry:
  %is_last = icmp eq i32 %depth, 0
  br i1 %is_last, label %done, label %loop
loop:
  %pc = phi ptr [ @first, %entry ], [ %next, %add ], [ %next, %triple ], [ %next, %test ]
  %acc = phi i32 [ %x, %entry ], [ %sum, %add ], [ %product, %triple ], [ %acc, %test ]
  %op = load i8, ptr %pc
  %next = getelementptr i8, ptr %pc, i64 1
  switch i8 %op, label %out [ i8 1, label %add i8 2, label %triple i8 3, label %test ]
add:
  %sum = add i32 %acc, 7
  br label %loop
triple:
  %product = mul i32 %acc, 3
  br label %loop
test:
  %is_small = icmp ult i32 %acc, 100
  br i1 %is_small, label %out, label %loop
out:
  %fewer = sub i32 %depth, 1
  %rest = call i32 @again(i32 %acc, i32 %fewer)
  ret i32 %rest
done:
  ret i32 %x
}

define internal i32 @again(i32 %x, i32 %depth) {
  %rest = call i32 @run(i32 %x, i32 %depth)
  %count = add i32 %rest, 1
  ret i32 %count
}

define i32 @user(i32 %x, i32 %depth) {
  %r = call i32 @run(i32 %x, i32 %depth)
  ret i32 %r
}
