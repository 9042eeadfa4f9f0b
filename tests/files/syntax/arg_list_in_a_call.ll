; A `!DIArgList` may be the argument of any intrinsic. Its values follow cloning and renumbering, and need not dominate it.
; options: --force
; llvm: 14 22
; check: define internal i32 @f.spec.
; check-next: call void @llvm.note(metadata !DIArgList(i32 7, i32 [[LATER:%\d+]]), metadata !DIArgList())
; check-next: [[LATER]] = mul i32 %0, 8
declare void @llvm.note(metadata, metadata)

define i32 @f(i32 %0, i32 %1) {
  %3 = add i32 %0, 1
  call void @llvm.note(metadata !DIArgList(i32 %0, i32 %4), metadata !DIArgList())
  %4 = mul i32 %1, %3
  ret i32 %4
}

define i32 @user(i32 %x) {
  %r = call i32 @f(i32 7, i32 %x)
  ret i32 %r
}
