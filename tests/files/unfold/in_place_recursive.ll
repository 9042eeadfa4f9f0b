; The call of itself reaches the new body, which holds for every argument.
; clones: 0
; check: define i32 @run(i32 %x)
; check-not: switch
; check: call i32 @run(
; check-not: switch
@code = internal constant [6 x i8] c"\02\01\02\02\02\00"
@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)

define i32 @run(i32 %x) {
entry:
  br label %loop
loop:
  %pc = phi i64 [ 0, %entry ], [ %next, %joined ], [ %next, %second ]
  %acc = phi i32 [ %x, %entry ], [ %a, %joined ], [ %b, %second ]
  %next = add i64 %pc, 1
  %at = getelementptr i8, ptr @code, i64 %pc
  %op = load i8, ptr %at
  switch i8 %op, label %done [ i8 1, label %first i8 2, label %second ]
first:
  %small = icmp ult i32 %acc, 50
  br i1 %small, label %deeper, label %joined
deeper:
  %inner = call i32 @run(i32 %acc)
  br label %joined
joined:
  %a = phi i32 [ %acc, %first ], [ %inner, %deeper ]
  br label %loop
second:
  %b = mul i32 %acc, 3
  br label %loop
done:
  ret i32 %acc
}

define i32 @main(i32 %argc) {
  %r0 = call i32 @run(i32 %argc)
  call i32 (ptr, ...) @printf(ptr @format, i32 %r0)
  ret i32 0
}
