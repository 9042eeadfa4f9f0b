; The link register is a part of the state, so the routine at 4 has a copy for each call.
; check: define internal i32 @run.spec.
; check-next: mul i32 %x, 3
; check-next: mul i32
; check-next: mul i32
; check-next: ret i32
@code = internal constant [6 x i8] c"\02\01\02\00\01\03"
@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)

define i32 @run(ptr %code, i32 %x) {
entry:
  br label %loop
loop:
  %pc = phi i64 [ 0, %entry ], [ %next, %triple ], [ 4, %call ], [ %link, %return ]
  %link = phi i64 [ 0, %entry ], [ %link, %triple ], [ %next, %call ], [ %link, %return ]
  %acc = phi i32 [ %x, %entry ], [ %tripled, %triple ], [ %acc, %call ], [ %acc, %return ]
  %next = add i64 %pc, 1
  %at = getelementptr i8, ptr %code, i64 %pc
  %op = load i8, ptr %at
  switch i8 %op, label %done [ i8 1, label %triple i8 2, label %call i8 3, label %return ]
triple:
  %tripled = mul i32 %acc, 3
  br label %loop
call:
  br label %loop
return:
  br label %loop
done:
  ret i32 %acc
}

define i32 @main(i32 %argc) {
  %r0 = call i32 @run(ptr @code, i32 %argc)
  call i32 (ptr, ...) @printf(ptr @format, i32 %r0)
  ret i32 0
}
