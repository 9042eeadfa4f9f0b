; A value in metadata need not dominate the call, so it may be in a block that goes while the call stays.
; llvm: 14 22
; check: call void @llvm.note(metadata i32 poison, metadata !DIArgList(i32 %x, i32 poison))
declare void @llvm.note(metadata, metadata)

define i32 @f(i32 %x) {
entry:
  call void @llvm.note(metadata i32 %square, metadata !DIArgList(i32 %x, i32 %square))
  br i1 false, label %dead, label %live
dead:
  %square = mul i32 %x, %x
  ret i32 %square
live:
  ret i32 %x
}
