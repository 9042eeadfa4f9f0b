; Nothing runs after a guaranteed tail call.
; error: 5: must be followed by `ret`
define void @f(i1 %c, i32 %x, ptr %p) {
entry:
  musttail call void @f(i1 %c, i32 %x, ptr %p)
  store i32 0, ptr %p
  ret void
}
