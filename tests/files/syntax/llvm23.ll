; What LLVM 23 adds to the syntax.
; command: fmt
; llvm: 23
; check: define b8 @f(ptr %p, i32 %n) align 4 prefalign(16) {
; check: atomicrmw volatile elementwise fadd ptr %p, <2 x float> zeroinitializer monotonic
; check: sitofp nsz i32 %n to float
; check: uitofp nsz nneg i32 %n to float
; check: store [2 x b8] c"ab", ptr %p
; check: store float 0x3FB99999A0000000, ptr %p
; check: store float 0x7FF0000020000000, ptr %p
; check: store half 0xHFC00, ptr %p
; check: store x86_fp80 0xK4000C000000000000000, ptr %p
; check: ret b8 -1
module asm(target_features: "+sse2")
    "nop"
    "nop"

declare void @g() denormal_fpenv(ieee, float: preservesign)

define b8 @f(ptr %p, i32 %n) align 4 prefalign(16) {
  atomicrmw volatile elementwise fadd ptr %p, <2 x float> zeroinitializer monotonic
  sitofp nsz i32 %n to float
  uitofp nsz nneg i32 %n to float
  store [2 x b8] c"ab", ptr %p
  store float 0.1, ptr %p
  store float +snan(0x1), ptr %p
  store half -inf, ptr %p
  store x86_fp80 0x1.8p1, ptr %p
  ret b8 255
}
