; Nothing would fold, and the caller is `minsize`, yet the user has the last word.
; options: --always add
; options: --always a?d --always main
; clones: 1
; check: add i32 %x, 7
define i32 @add(i32 %x, i32 %y) optsize {
  %r = add i32 %x, %y
  ret i32 %r
}

define i32 @other(i32 %x, i32 %y) {
  %r = sub i32 %x, %y
  ret i32 %r
}

define i32 @main(i32 %n) minsize {
  %a = call i32 @add(i32 %n, i32 7)
  %b = call i32 @other(i32 %a, i32 7)
  ret i32 %b
}
