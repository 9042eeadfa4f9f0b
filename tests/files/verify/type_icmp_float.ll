; Floats are compared by `fcmp`.
; error: 5: `icmp` compares integers or pointers, not `double`
define void @f(i1 %c, i32 %x, ptr %p) {
entry:
  %a = icmp eq double 1.0, 2.0
  ret void
}
