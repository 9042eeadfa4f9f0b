; A branch takes one bit, not any integer.
; error: 5: the condition of a `br` must be `i1`, not `i32`
define void @f(i1 %c, i32 %x, ptr %p) {
entry:
  br i32 %x, label %a, label %a
a:
  ret void
}
