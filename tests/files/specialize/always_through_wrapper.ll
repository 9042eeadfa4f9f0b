; The constant reaches `@add` only through a clone of `@wrapper`, which gains nothing itself.
; clones: 2
; check: add i32 %x, 7
define i32 @add(i32 %x, i32 %y) #0 {
  %r = add i32 %x, %y
  ret i32 %r
}

define i32 @wrapper(i32 %x, i32 %y) {
  %r = call i32 @add(i32 %x, i32 %y)
  ret i32 %r
}

define i32 @main(i32 %n) {
  %a = call i32 @wrapper(i32 %n, i32 7)
  ret i32 %a
}

attributes #0 = { nounwind "fnspec" = "always" }
