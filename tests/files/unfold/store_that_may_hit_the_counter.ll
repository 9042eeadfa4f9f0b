; The index is unknown, and in the second run it is that of the counter.
; options: --force
; check: define internal i32 @run.spec.
; check: icmp eq i64 {{%\w+}}, 2
; check: switch i8
@code = internal constant [6 x i8] c"\02\01\02\02\02\00"
@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)

define i32 @run(ptr %code, i32 %x) {
entry:
  %pc = alloca [2 x i64]
  store i64 0, ptr %pc
  br label %loop
loop:
  %acc = phi i32 [ %x, %entry ], [ %acc, %first ], [ %tripled, %triple ]
  %index = load i64, ptr %pc
  %next = add i64 %index, 1
  store i64 %next, ptr %pc
  %at = getelementptr i8, ptr %code, i64 %index
  %op = load i8, ptr %at
  switch i8 %op, label %done [ i8 1, label %first i8 2, label %triple ]
first:
  %bit = and i32 %acc, 1
  %cell = getelementptr i64, ptr %pc, i32 %bit
  store i64 4, ptr %cell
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
