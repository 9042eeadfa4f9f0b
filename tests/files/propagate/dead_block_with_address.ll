; A block that a blockaddress names stays, even when nothing reaches it.
; options: --passes propagate
; check: dead:
; check-next: unreachable
@label = global ptr blockaddress(@f, %dead)

define i32 @f() {
  br i1 true, label %live, label %dead
dead:
  ret i32 1
live:
  ret i32 2
}
