; LLVM 14 wants no gap where a numbered global was deleted. Metadata names the others too.
; options: --whole-program
; llvm: 14 22
; check-not: ret i32 10
; check: define internal i32 @0(i32 %x)
; check: call i32 @0(i32 %n)
; check: !0 = !{i32 (i32)* @0, !"@1"}
define internal i32 @0() {
  ret i32 10
}

define internal i32 @1(i32 %x) {
  ret i32 %x
}

define i32 @main(i32 %n) {
  %r = call i32 @1(i32 %n)
  ret i32 %r
}

!named = !{!0}
!0 = !{i32 (i32)* @1, !"@1"}
