; A conditional jump has both targets as operands, and LLVM has merged their loads into one.
; check: define internal i32 @run.spec.
; check-not: {{switch|call|load i8}}
; check: add i32 {{%\w+}}, 7
; check-not: {{switch|call|load i8}}
; check: define i32 @main(
@code = internal constant [7 x i8] c"\01\02\01\03\00\06\00"
@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)

define i32 @run(ptr %code, i32 %x) {
entry:
  br label %loop
loop:
  %pc = phi i64 [ 0, %entry ], [ %next, %add ], [ %next, %triple ], [ %to, %jump ]
  %acc = phi i32 [ %x, %entry ], [ %sum, %add ], [ %tripled, %triple ], [ %acc, %jump ]
  %next = add i64 %pc, 1
  %at = getelementptr i8, ptr %code, i64 %pc
  %op = load i8, ptr %at
  switch i8 %op, label %done [ i8 1, label %add i8 2, label %triple i8 3, label %jump ]
add:
  %sum = add i32 %acc, 7
  br label %loop
triple:
  %tripled = mul i32 %acc, 3
  br label %loop
jump:
  %small = icmp ult i32 %acc, 1000
  %offset = select i1 %small, i64 1, i64 2
  %target_at = getelementptr i8, ptr %at, i64 %offset
  %target = load i8, ptr %target_at
  %to = zext i8 %target to i64
  br label %loop
done:
  ret i32 %acc
}

define i32 @main(i32 %argc) {
  %r0 = call i32 @run(ptr @code, i32 %argc)
  call i32 (ptr, ...) @printf(ptr @format, i32 %r0)
  ret i32 0
}
