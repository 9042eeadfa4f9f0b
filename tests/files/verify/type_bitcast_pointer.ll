; A bitcast cannot make a number of a pointer.
; error: 5: use `ptrtoint`
define void @f(i1 %c, i32 %x, ptr %p) {
entry:
  %a = bitcast ptr %p to i64
  ret void
}
