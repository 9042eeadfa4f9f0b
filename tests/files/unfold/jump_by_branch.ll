; The guest's loop becomes a loop, whose body is there once.
; check: define internal i32 @run.spec.
; check-not: switch
; check: phi i32
; check: br i1
; check-not: switch
; count: 5 mul i32
@code = internal constant [6 x i8] c"\01\01\01\02\01\00"
@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)

define i32 @run(ptr %code, i32 %x) {
entry:
  br label %loop
loop:
  %pc = phi i64 [ 0, %entry ], [ %next, %triple ], [ %back, %jump ], [ %next, %stay ]
  %acc = phi i32 [ %x, %entry ], [ %tripled, %triple ], [ %acc, %jump ], [ %acc, %stay ]
  %next = add i64 %pc, 1
  %at = getelementptr i8, ptr %code, i64 %pc
  %op = load i8, ptr %at
  switch i8 %op, label %done [ i8 1, label %triple i8 2, label %jump ]
triple:
  %tripled = mul i32 %acc, 3
  br label %loop
jump:
  %small = icmp ult i32 %acc, 1000
  %back = sub i64 %pc, 2
  br i1 %small, label %loop, label %stay
stay:
  br label %loop
done:
  ret i32 %acc
}

define i32 @main(i32 %argc) {
  %r0 = call i32 @run(ptr @code, i32 %argc)
  call i32 (ptr, ...) @printf(ptr @format, i32 %r0)
  ret i32 0
}
