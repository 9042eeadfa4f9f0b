; Other modules can see both variables, and `@show` could write either. Only the promise keeps one known.
; options: --written-once promised --borrower show
; check: define i32 @use(
; check: call i32 @abs(
; check: call i32 %
@promised = global ptr null
@other = global ptr null

declare i32 @abs(i32)

define weak void @show(ptr %variable) {
  ret void
}

define i32 @use(i32 %x) noinline {
  %f = load ptr, ptr @promised
  %y = call i32 %f(i32 %x)
  %g = load ptr, ptr @other
  %z = call i32 %g(i32 %y)
  ret i32 %z
}

define i32 @main() {
  store ptr @abs, ptr @promised
  store ptr @abs, ptr @other
  call void @show(ptr @promised)
  %r = call i32 @use(i32 -3)
  ret i32 %r
}
