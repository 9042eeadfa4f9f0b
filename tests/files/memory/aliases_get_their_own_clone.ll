; The store through %a reaches %b only where both are one object.
; options: --force
; clones: 2
; count: 1 @show(i32 9)
; count: 1 @show(i32 14)
; check: ret i32 23
define internal i32 @write_then_read(ptr %a, ptr %b) {
  %old = load i32, ptr %b
  store i32 2, ptr %a
  %new = load i32, ptr %b
  store i32 %old, ptr %a
  %r = mul i32 %old, %new
  call void @show(i32 %r)
  ret i32 %r
}

declare void @show(i32)

define i32 @entry() {
  %x = alloca i32
  %y = alloca i32
  store i32 3, ptr %y
  %apart = call i32 @write_then_read(ptr %x, ptr %y)
  store i32 7, ptr %x
  %same = call i32 @write_then_read(ptr %x, ptr %x)
  %r = add i32 %apart, %same
  ret i32 %r
}
