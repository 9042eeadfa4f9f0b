; A slot must stay in the entry block to be part of the frame, and a tail call must stay before a ret.
; options: --force
; check: define i32 @slot(
; check-next: %late = alloca i32
; check: icmp eq ptr %f, @inc
; check: define i32 @tail(
; check: [[A:%\w+]] = tail call i32 @inc(i32 %x)
; check-next: ret i32 [[A]]
; check: %r = tail call i32 %f(i32 %x)
; check-next: ret i32 %r
@fmt = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)
@hook = global ptr @inc

define internal i32 @inc(i32 %x) {
  %r = add i32 %x, 1
  ret i32 %r
}

define internal i32 @dbl(i32 %x) {
  %r = shl i32 %x, 1
  ret i32 %r
}

define i32 @slot() {
  %f = load ptr, ptr @hook
  %a = call i32 %f(i32 1)
  %late = alloca i32
  %b = call i32 %f(i32 %a)
  store volatile i32 %b, ptr %late
  %r = load volatile i32, ptr %late
  ret i32 %r
}

define i32 @tail(i32 %x) {
  %f = load ptr, ptr @hook
  %r = tail call i32 %f(i32 %x)
  ret i32 %r
}

define i32 @main() {
  %a = call i32 @slot()
  %b = call i32 @tail(i32 %a)
  call i32 (ptr, ...) @printf(ptr @fmt, i32 %b)
  ret i32 0
}
