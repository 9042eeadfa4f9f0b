; @repeat passes its step on to itself. Each clone calls itself, and its step directly.
@format = private constant [7 x i8] c"%d %d\0A\00"

declare i32 @printf(ptr, ...)

define internal i32 @double(i32 %x) {
  %r = shl i32 %x, 1
  ret i32 %r
}

define internal i32 @square(i32 %x) {
  %r = mul i32 %x, %x
  ret i32 %r
}

define internal i32 @repeat(ptr %step, i32 %times, i32 %x) {
entry:
  %done = icmp eq i32 %times, 0
  br i1 %done, label %stop, label %again
stop:
  ret i32 %x
again:
  %y = call i32 %step(i32 %x)
  %left = sub i32 %times, 1
  %r = call i32 @repeat(ptr %step, i32 %left, i32 %y)
  ret i32 %r
}

define i32 @main(i32 %argc) {
  %times = add i32 %argc, 2
  %a = call i32 @repeat(ptr @double, i32 %times, i32 3)
  %b = call i32 @repeat(ptr @square, i32 %times, i32 3)
  %printed = call i32 (ptr, ...) @printf(ptr @format, i32 %a, i32 %b)
  ret i32 0
}
