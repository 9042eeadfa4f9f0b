; Known members keep their values. Only the one that was never set is undef.
; options: --passes propagate
; check: store { i32, i8, i64 } { i32 7, i8 undef, i64 9 }, ptr %p
define void @f(ptr %p) {
  %first = insertvalue { i32, i8, i64 } undef, i32 7, 0
  %both = insertvalue { i32, i8, i64 } %first, i64 9, 2
  store { i32, i8, i64 } %both, ptr %p
  ret void
}
