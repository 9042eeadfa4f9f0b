; The first instruction turns the third from an addition into a product.
; options: --whole-program
; options: --force
; count: 0 add i32 %x, 7
; check: switch i8
@code = internal global [6 x i8] c"\01\02\01\02\02\00"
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
  %third = getelementptr i8, ptr %code, i64 2
  store i8 2, ptr %third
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
  ret i32 0
}
