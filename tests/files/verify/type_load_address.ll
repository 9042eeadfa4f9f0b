; A load goes through a pointer.
; error: 5: the address of a `load` must be a pointer, not `i32`
define void @f(i1 %c, i32 %x, ptr %p) {
entry:
  %a = load i32, i32 %x
  ret void
}
