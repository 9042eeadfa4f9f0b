; Only what leads to the code is bound, so calls that differ in other constants share a copy.
; clones: 1
; check: define internal i32 @run.spec.
; check-next: add i32 %x, 7
@code = internal constant [6 x i8] c"\01\02\01\02\02\00"
@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)

define i32 @run(ptr %code, i32 %x) {
entry:
  br label %loop
loop:
  %pc = phi i64 [ 0, %entry ], [ %next, %first ], [ %next, %second ]
  %acc = phi i32 [ %x, %entry ], [ %a, %first ], [ %b, %second ]
  %next = add i64 %pc, 1
  %at = getelementptr i8, ptr %code, i64 %pc
  %op = load i8, ptr %at
  switch i8 %op, label %done [ i8 1, label %first i8 2, label %second ]
first:
  %a = add i32 %acc, 7
  br label %loop
second:
  %b = mul i32 %acc, 3
  br label %loop
done:
  ret i32 %acc
}

define i32 @main(i32 %argc) {
  %r0 = call i32 @run(ptr @code, i32 %argc)
  call i32 (ptr, ...) @printf(ptr @format, i32 %r0)
  %r1 = call i32 @run(ptr @code, i32 2)
  call i32 (ptr, ...) @printf(ptr @format, i32 %r1)
  ret i32 0
}
