; A block does not fall through to the next.
; error: 6:1: block `%entry` must end with a terminator
define void @f() {
entry:
  %x = alloca i32
next:
  ret void
}
