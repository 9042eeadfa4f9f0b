; One field of the result is known, though the other is not.
; options: --passes propagate
; check: %value = extractvalue
; check: add i32 %value, 7
define internal { i32, i32 } @tag(i32 %x) {
  %half = insertvalue { i32, i32 } undef, i32 7, 0
  %whole = insertvalue { i32, i32 } %half, i32 %x, 1
  ret { i32, i32 } %whole
}

define i32 @main(i32 %x) {
  %pair = call { i32, i32 } @tag(i32 %x)
  %tag = extractvalue { i32, i32 } %pair, 0
  %value = extractvalue { i32, i32 } %pair, 1
  %r = add i32 %value, %tag
  ret i32 %r
}
