; The index is at most 3, so the store stays in the array, and the counter after it needs no test.
; check: define internal i32 @run.spec.
; check-not: {{switch|icmp}}
; check: and i32 {{%\w+}}, 3
; check-not: {{switch|icmp}}
%Machine = type { [4 x i32], i32 }

@code = internal constant [6 x i8] c"\02\01\02\02\02\00"
@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)

define i32 @run(ptr %code, i32 %x) {
entry:
  %machine = alloca %Machine
  %pc_at = getelementptr %Machine, ptr %machine, i32 0, i32 1
  store %Machine zeroinitializer, ptr %machine
  store i32 0, ptr %pc_at
  br label %loop
loop:
  %acc = phi i32 [ %x, %entry ], [ %acc, %poke ], [ %tripled, %triple ]
  %pc = load i32, ptr %pc_at
  %next = add i32 %pc, 1
  store i32 %next, ptr %pc_at
  %at = getelementptr i8, ptr %code, i32 %pc
  %op = load i8, ptr %at
  switch i8 %op, label %done [ i8 1, label %poke i8 2, label %triple ]
poke:
  %index = and i32 %acc, 3
  %wide = zext i32 %index to i64
  %cell = getelementptr [4 x i32], ptr %machine, i64 0, i64 %wide
  store i32 4, ptr %cell
  br label %loop
triple:
  %tripled = mul i32 %acc, 3
  br label %loop
done:
  %first = load i32, ptr %machine
  %result = add i32 %acc, %first
  ret i32 %result
}

define i32 @main(i32 %argc) {
  %four = add i32 %argc, 3
  %r0 = call i32 @run(ptr @code, i32 %argc)
  call i32 (ptr, ...) @printf(ptr @format, i32 %r0)
  %r1 = call i32 @run(ptr @code, i32 %four)
  call i32 (ptr, ...) @printf(ptr @format, i32 %r1)
  ret i32 0
}
