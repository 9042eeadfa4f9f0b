; LLVM makes @run a loop with an accumulator, but not a cycle of clones. So the second trip calls the original.
; options: --force --passes specialize
; count: 1 %all = call i32 @run(ptr
; count: 1 call i32 @run(ptr getelementptr
; clones: 4
@code = internal constant [4 x i8] c"\01\01\01\02"

define internal i32 @run(ptr %pc, i32 %n) {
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
  %start = getelementptr i8, ptr %pc, i64 -3
  %fewer = sub i32 %n, 1
  %all = call i32 @run(ptr %start, i32 %fewer)
  ret i32 %all
halt:
  ret i32 0
}

define i32 @user(i32 %n) {
  %r = call i32 @run(ptr @code, i32 %n)
  ret i32 %r
}
