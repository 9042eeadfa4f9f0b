; The routine at 3 calls itself, so the depth of the stack is not known. A return tests for the two places
; that follow a call, 1 and 4, and has the general loop behind it.
; check: define internal i32 @run.spec.
; check-not: switch
; check: [[LINK:%\w+]] = freeze i64
; check-not: switch
; check: icmp eq i64 [[LINK]], 1
; check-not: switch
; check: icmp eq i64 [[LINK]], 4
; check: switch i8
@code = internal constant [6 x i8] c"\02\01\00\02\01\03"
@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)

define i32 @run(ptr %code, i32 %x) {
entry:
  %stack = alloca [16 x i64]
  br label %loop
loop:
  %pc = phi i64 [ 0, %entry ], [ %next, %triple ], [ %next, %call ], [ 3, %enter ], [ %link, %return ]
  %sp = phi i64 [ 0, %entry ], [ %sp, %triple ], [ %sp, %call ], [ %above, %enter ], [ %below, %return ]
  %left = phi i32 [ %x, %entry ], [ %left, %triple ], [ 0, %call ], [ %fewer, %enter ], [ %left, %return ]
  %acc = phi i32 [ 1, %entry ], [ %tripled, %triple ], [ %acc, %call ], [ %acc, %enter ], [ %acc, %return ]
  %next = add i64 %pc, 1
  %at = getelementptr i8, ptr %code, i64 %pc
  %op = load i8, ptr %at
  switch i8 %op, label %done [ i8 1, label %triple i8 2, label %call i8 3, label %return ]
triple:
  %tripled = mul i32 %acc, 3
  br label %loop
call:
  %is_spent = icmp eq i32 %left, 0
  br i1 %is_spent, label %loop, label %enter
enter:
  %fewer = sub i32 %left, 1
  %free = getelementptr [16 x i64], ptr %stack, i64 0, i64 %sp
  store i64 %next, ptr %free
  %above = add i64 %sp, 1
  br label %loop
return:
  %below = sub i64 %sp, 1
  %top = getelementptr [16 x i64], ptr %stack, i64 0, i64 %below
  %link = load i64, ptr %top
  br label %loop
done:
  ret i32 %acc
}

define i32 @main(i32 %argc) {
  %four = add i32 %argc, 3
  %five = add i32 %argc, 4
  %r0 = call i32 @run(ptr @code, i32 %four)
  call i32 (ptr, ...) @printf(ptr @format, i32 %r0)
  %r1 = call i32 @run(ptr @code, i32 %five)
  call i32 (ptr, ...) @printf(ptr @format, i32 %r1)
  ret i32 0
}
