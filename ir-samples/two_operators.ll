; @compute takes two operators. Three calls pass two different pairs, so it gets two clones.
@format = private constant [10 x i8] c"%d %d %d\0A\00"

declare i32 @printf(ptr, ...)

define internal i32 @plus(i32 %x) {
  %r = add i32 %x, 1
  ret i32 %r
}

define internal i32 @minus(i32 %x) {
  %r = sub i32 %x, 1
  ret i32 %r
}

define internal i32 @compute(i32 %x, ptr %first, ptr %second) {
  %a = call i32 %first(i32 %x)
  %b = mul i32 %a, 10
  %c = call i32 %second(i32 %b)
  ret i32 %c
}

define i32 @main(i32 %argc) {
  %a = call i32 @compute(i32 %argc, ptr @plus, ptr @minus)
  %b = call i32 @compute(i32 %a, ptr @minus, ptr @plus)
  %c = call i32 @compute(i32 %b, ptr @plus, ptr @minus)
  %printed = call i32 (ptr, ...) @printf(ptr @format, i32 %a, i32 %b, i32 %c)
  ret i32 0
}
