; What is computed from undef is still computed: the branch on it is not dead, and the call returns.
; options: --passes propagate
; check: %low = icmp ult i32 %wide, 256
; check: br i1 %frozen, label %yes, label %no
; check: %r = call i32 @widened()
; check-next: ret i32 %r
define internal i32 @widened() {
  %wide = zext i8 undef to i32
  %low = icmp ult i32 %wide, 256
  %frozen = freeze i1 %low
  br i1 %frozen, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 2
}

define i32 @main() {
  %r = call i32 @widened()
  ret i32 %r
}
