; Nothing folds, so without --force nothing changes.
; unchanged
define i32 @add(i32 %k, i32 %x) {
  %r = add i32 %x, %k ; kept as written
  ret i32 %r
}

define i32 @main(i32 %x) {
  %r = call i32 @add(i32 1, i32 %x)
  ret i32 %r
}
