; A small function is inlined at each call, and a loop at its only one. A recursion and `noinline` stay.
; options: --passes inline
; check-not: @twice
; check-not: @sum_to
; check: define i32 @main(
; check: call i32 @kept(
; check: call i32 @factorial(
; check-not: call
define internal i32 @twice(i32 %x) {
  %y = add i32 %x, %x
  ret i32 %y
}

define internal i32 @sum_to(i32 %n) {
entry:
  %total = alloca i32
  store i32 0, ptr %total
  br label %loop
loop:
  %i = phi i32 [ %n, %entry ], [ %less, %again ]
  %old = load i32, ptr %total
  %is.done = icmp eq i32 %i, 0
  br i1 %is.done, label %done, label %again
again:
  %term = call i32 @twice(i32 %i)
  %new = add i32 %old, %term
  store i32 %new, ptr %total
  %less = sub i32 %i, 1
  br label %loop
done:
  ret i32 %old
}

define i32 @kept(i32 %x) noinline {
  ret i32 %x
}

define i32 @factorial(i32 %n) {
  %is.last = icmp ule i32 %n, 1
  br i1 %is.last, label %last, label %more
last:
  ret i32 1
more:
  %less = sub i32 %n, 1
  %rest = call i32 @factorial(i32 %less)
  %r = mul i32 %n, %rest
  ret i32 %r
}

define i32 @main(i32 %argc) {
  %a = call i32 @twice(i32 %argc)
  %b = call i32 @sum_to(i32 %a)
  %c = call i32 @kept(i32 %b)
  %d = call i32 @factorial(i32 %a)
  %r = add i32 %c, %d
  ret i32 %r
}
