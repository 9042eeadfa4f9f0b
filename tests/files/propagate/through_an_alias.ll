; A call through an alias is a call of its function, unless the linker may point the alias elsewhere.
; options: --passes propagate
; check: define i32 @run(
; check: %b = call i32 @loose(i32 5)
; check-next: %r = add i32 6, %b
@fixed = internal alias i32 (i32), ptr @next
@loose = weak alias i32 (i32), ptr @other

define internal i32 @next(i32 %x) {
  %r = add i32 %x, 1
  ret i32 %r
}

define internal i32 @other(i32 %x) {
  %r = add i32 %x, 2
  ret i32 %r
}

define i32 @run() {
  %a = call i32 @fixed(i32 5)
  %b = call i32 @loose(i32 5)
  %r = add i32 %a, %b
  ret i32 %r
}
