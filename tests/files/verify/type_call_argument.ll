; Arguments must fit the type that the call states.
; error: 7: argument 1 must be `i64`, not `i32`
declare void @g(i64, ...)

define void @f(i1 %c, i32 %x, ptr %p) {
entry:
  call void (i64, ...) @g(i32 %x)
  ret void
}
