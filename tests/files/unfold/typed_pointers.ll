; A guess, and the values that meet after it, have the types that LLVM 14 expects.
; options: --force
; llvm: 14 22
; check: define internal i32 @run.spec.
; check: icmp eq i8*
; check: switch i8
@ip = global i8* null
@code = internal constant [6 x i8] c"\02\01\02\02\02\00"
declare void @observe()

define i32 @run(i8* %code, i32 %x) {
entry:
  store i8* %code, i8** @ip
  br label %loop
loop:
  %acc = phi i32 [ %x, %entry ], [ %acc, %first ], [ %tripled, %triple ]
  %at = load i8*, i8** @ip
  %next = getelementptr i8, i8* %at, i64 1
  store i8* %next, i8** @ip
  %op = load i8, i8* %at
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
  %r = call i32 @run(i8* getelementptr ([6 x i8], [6 x i8]* @code, i64 0, i64 0), i32 %x)
  ret i32 %r
}
