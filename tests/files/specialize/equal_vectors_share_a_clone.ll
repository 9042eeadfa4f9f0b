; The first and third calls have one signature; the second has the same constants in another order.
; options: --passes promote,propagate,specialize
; options: --passes promote,propagate,specialize --force
; clones: 2
; check-not: define internal i32 @compute(
; check: %a = call i32 [[FIRST:@compute\.spec\.\d+]](i32 %x,
; check-not: [[FIRST]]
; check: %c =
; check: call i32 [[FIRST]](i32 %b,
; count: 2 call i32 @plus(
; count: 2 call i32 @minus(
declare i32 @plus(i32)
declare i32 @minus(i32)

define internal i32 @compute(i32 %x, ptr %first, ptr %second) {
  %y = call i32 %first(i32 %x)
  %z = call i32 %second(i32 %y)
  ret i32 %z
}

define i32 @main(i32 %x) {
  %a = call i32 @compute(i32 %x, ptr @plus, ptr @minus)
  %b = call i32 @compute(i32 %a, ptr @minus, ptr @plus)
  %c = call i32 @compute(i32 %b, ptr @plus, ptr @minus)
  ret i32 %c
}
