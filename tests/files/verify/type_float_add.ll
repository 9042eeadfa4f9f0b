; Integer arithmetic does not take floats.
; error: 5: `add` needs an integer, not `float`
define void @f(i1 %c, i32 %x, ptr %p) {
entry:
  %a = add float 1.0, 2.0
  ret void
}
