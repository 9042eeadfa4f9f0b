; A forward reference is reported where it is used, not where the body ends.
; error: 4:19: `%"to do"` is not defined in this function
define i32 @f() {
  %x = add i32 1, %"to do"
  ret i32 %x
}
