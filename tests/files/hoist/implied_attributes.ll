; The first intrinsic is `convergent` and the second `nomerge`, though their declarations leave that out.
; options: --passes hoist
; unchanged
declare i32 @llvm.amdgcn.readfirstlane.i32(i32) nounwind willreturn readnone
declare i64 @llvm.ppc.darn() nounwind willreturn readnone

define i32 @f(i1 %c, i32 %x) {
  br i1 %c, label %left, label %right
left:
  %l = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %x)
  ret i32 %l
right:
  %r = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %x)
  ret i32 %r
}

define i64 @g() {
  %a = call i64 @llvm.ppc.darn()
  %b = call i64 @llvm.ppc.darn()
  %both = xor i64 %a, %b
  ret i64 %both
}
