; LLVM reads `!` and a node's number as two tokens, so white space may part them.
; command: fmt
; check: ret void, !note !0
define void @f() {
  ret void, !note ! 0
}

!named = !{! 0}
! 0 = !{!  1, ! "text"}
!1 = !{}
