; Once it is inlined, the call is given a slot of its own function, so it loses its mark.
; options: --force
; check: define internal i32 @run.spec.
; check-not: tail call
; check: call i32 @read(ptr
; check-not: tail call
@code = internal constant [6 x i8] c"\01\02\01\02\02\00"
declare i32 @read(ptr)

define internal i32 @helper(ptr %p, i32 %x) {
  store i32 %x, ptr %p
  %r = tail call i32 @read(ptr %p)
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

define i32 @user(i32 %x) {
  %r = call i32 @run(ptr @code, i32 %x)
  ret i32 %r
}
