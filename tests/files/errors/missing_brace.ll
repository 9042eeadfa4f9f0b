; The place is the next function, not the end of the file.
; error: 6:1: expected `}`, found `define`
define void @f() {
  ret void

define void @g() {
  ret void
}
