; A callee may move the counter, so it is tested after the call. The first run fails the test.
; options: --force
; check: define internal i32 @run.spec.
; check: icmp eq i64 {{%\w+}}, 2
; check: switch i8
@pc = global i64 0
@place = global ptr @pc
@code = internal constant [6 x i8] c"\02\01\02\02\02\00"
@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)

define weak void @skip_if_odd(i32 %x) {
  %bit = and i32 %x, 1
  %distance = zext i32 %bit to i64
  %pc = load ptr, ptr @place
  %old = load i64, ptr %pc
  %new = add i64 %old, %distance
  store i64 %new, ptr %pc
  ret void
}

define i32 @run(ptr %code, i32 %x) {
entry:
  store i64 0, ptr @pc
  br label %loop
loop:
  %acc = phi i32 [ %x, %entry ], [ %acc, %first ], [ %tripled, %triple ]
  %index = load i64, ptr @pc
  %next = add i64 %index, 1
  store i64 %next, ptr @pc
  %at = getelementptr i8, ptr %code, i64 %index
  %op = load i8, ptr %at
  switch i8 %op, label %done [ i8 1, label %first i8 2, label %triple ]
first:
  call void @skip_if_odd(i32 %acc)
  br label %loop
triple:
  %tripled = mul i32 %acc, 3
  br label %loop
done:
  ret i32 %acc
}

define i32 @main(i32 %argc) {
  %two = add i32 %argc, 1
  %r0 = call i32 @run(ptr @code, i32 %argc)
  call i32 (ptr, ...) @printf(ptr @format, i32 %r0)
  %r1 = call i32 @run(ptr @code, i32 %two)
  call i32 (ptr, ...) @printf(ptr @format, i32 %r1)
  ret i32 0
}
