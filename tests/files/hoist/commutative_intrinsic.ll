; The order of the arguments of `smax` does not matter. That of `usub.sat` does.
; options: --passes hoist
; count: 1 call i32 @llvm.smax.i32
; count: 2 call i32 @llvm.usub.sat.i32
declare i32 @llvm.smax.i32(i32, i32)
declare i32 @llvm.usub.sat.i32(i32, i32)

define i32 @f(i32 %x, i32 %y, i1 %c) {
  br i1 %c, label %left, label %right
left:
  %a = call i32 @llvm.smax.i32(i32 %x, i32 %y)
  %b = call i32 @llvm.usub.sat.i32(i32 %x, i32 %y)
  %sum = add i32 %a, %b
  ret i32 %sum
right:
  %d = call i32 @llvm.smax.i32(i32 %y, i32 %x)
  %e = call i32 @llvm.usub.sat.i32(i32 %y, i32 %x)
  %product = mul i32 %d, %e
  ret i32 %product
}
