; Each trip takes one frame, and would take 21 that LLVM may not inline. So the chain ends after 8.
; options: --force --max-clones 30
; check: define internal i32 @run(
; clones: 8
@code = internal constant [21 x i8] c"\01\01\01\01\01\01\01\01\01\01\01\01\01\01\01\01\01\01\01\01\02"
declare void @print(i32)

define internal i32 @run(ptr %pc, i32 %n) noinline {
entry:
  %op = load i8, ptr %pc
  switch i8 %op, label %halt [ i8 1, label %add i8 2, label %loop ]
add:
  %next = getelementptr i8, ptr %pc, i64 1
  %rest = call i32 @run(ptr %next, i32 %n)
  %sum = add i32 %rest, %n
  ret i32 %sum
loop:
  %is_done = icmp eq i32 %n, 0
  br i1 %is_done, label %halt, label %again
again:
  %fewer = sub i32 %n, 1
  %all = call i32 @run(ptr @code, i32 %fewer)
  call void @print(i32 %all)
  ret i32 %all
halt:
  ret i32 0
}

define i32 @user(i32 %n) {
  %r = call i32 @run(ptr @code, i32 %n)
  ret i32 %r
}
