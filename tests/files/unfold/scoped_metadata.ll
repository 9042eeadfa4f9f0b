; Scopes hold within one call, and hints for one loop. Facts about a value stay.
; options: --force
; check: define internal i32 @run.spec.
; check-not: scope
; check-not: !noalias
; check: load i32, ptr @limit, !range
; check-not: scope
; check-not: !noalias
; check-not: !llvm.loop
; check: ret i32
@code = internal constant [6 x i8] c"\01\02\01\02\02\00"
@limit = external global i32
declare void @llvm.experimental.noalias.scope.decl(metadata)

define internal i32 @helper(ptr %p, i32 %x) {
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  store i32 %x, ptr %p, !alias.scope !0
  %r = load i32, ptr @limit, !range !3, !noalias !0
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
  br label %loop, !llvm.loop !4
done:
  ret i32 %acc
}

define i32 @user(i32 %x) {
  %r = call i32 @run(ptr @code, i32 %x)
  ret i32 %r
}

!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
!3 = !{i32 0, i32 10}
!4 = distinct !{!4}
