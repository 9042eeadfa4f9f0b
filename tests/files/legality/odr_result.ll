; The linker may pick another @same, so its result is not taken. Its clone is ours alone.
; options: --force
; check: %a = call i32 @same(i32 %x)
; check: add i32 %a, 4
declare void @sink(i32)

define linkonce_odr i32 @same(i32 %k) {
  call void @sink(i32 %k)
  ret i32 4
}

define i32 @main(i32 %x) {
  %a = call i32 @same(i32 %x)
  %b = call i32 @same(i32 1)
  %r = add i32 %a, %b
  ret i32 %r
}
