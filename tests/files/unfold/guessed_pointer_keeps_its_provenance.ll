; A pointer with the guessed address may belong to another object, so what is stored comes from the load.
; options: --force
; check: define internal i32 @run.spec.
; check: call void @observe()
; check-next: [[LOADED:%\w+]] = load ptr, ptr @ip
; check-next: [[FROZEN:%\w+]] = freeze ptr [[LOADED]]
; check-next: icmp eq ptr [[FROZEN]]
; check: getelementptr i8, ptr [[FROZEN]], i64 1
@ip = global ptr null
@code = internal constant [6 x i8] c"\02\01\02\02\02\00"
declare void @observe()

define i32 @run(ptr %code, i32 %x) {
entry:
  store ptr %code, ptr @ip
  br label %loop
loop:
  %acc = phi i32 [ %x, %entry ], [ %acc, %first ], [ %tripled, %triple ]
  %at = load ptr, ptr @ip
  %next = getelementptr i8, ptr %at, i64 1
  store ptr %next, ptr @ip
  %op = load i8, ptr %at
  switch i8 %op, label %done [ i8 1, label %first i8 2, label %triple ]
first:
  call void @observe()
  br label %loop
triple:
  %tripled = mul i32 %acc, 3
  br label %loop
done:
  ret i32 %acc
}

define i32 @user(i32 %x) {
  %r = call i32 @run(ptr @code, i32 %x)
  ret i32 %r
}
