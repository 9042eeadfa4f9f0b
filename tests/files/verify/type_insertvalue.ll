; A member keeps its type.
; error: 5: cannot insert `i32` in place of `ptr`
define void @f(i1 %c, i32 %x, ptr %p) {
entry:
  %a = insertvalue { i32, ptr } undef, i32 %x, 1
  ret void
}
