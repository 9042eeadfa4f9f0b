; The slot is invariant until the helper returns. Two inlined calls that share it make it so for good.
; options: --force
; check: define internal i32 @run.spec.
; check: {{call .*@helper}}
@code = internal constant [6 x i8] c"\01\02\01\02\02\00"
@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)
declare ptr @llvm.invariant.start.p0(i64, ptr)

define weak void @fill(ptr %p, i32 %x) {
  store i32 %x, ptr %p
  ret void
}

define internal i32 @helper(ptr %p, i32 %x) {
  %own = alloca i32
  call void @fill(ptr %own, i32 %x)
  call ptr @llvm.invariant.start.p0(i64 4, ptr %own)
  %r = load i32, ptr %own
  store i32 %r, ptr %p
  ret i32 %r
}

define i32 @run(ptr %code, i32 %x) {
entry:
  %slot = alloca [2 x i32]
  br label %loop
loop:
  %pc = phi i64 [ 0, %entry ], [ %next, %first ], [ %next, %second ]
  %acc = phi i32 [ %x, %entry ], [ %a, %first ], [ %b, %second ]
  %next = add i64 %pc, 1
  %at = getelementptr i8, ptr %code, i64 %pc
  %op = load i8, ptr %at
  switch i8 %op, label %done [ i8 1, label %first i8 2, label %second ]
first:
  %a = call i32 @helper(ptr %slot, i32 %acc)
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
