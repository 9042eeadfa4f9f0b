; Once LLVM has inlined @step and @plus, @f calls itself last, and becomes a loop.
; options: --force --passes specialize
; count: 1 call i32 @{{f|step}}(i32 %{{\w+}}, i32 {{\d}}, i32 {{\d}})
define internal i32 @plus(i32 %x, i32 %y) {
  %sum = add i32 %x, %y
  ret i32 %sum
}

define internal i32 @step(i32 %n, i32 %a, i32 %b) {
  %r = call i32 @f(i32 %n, i32 %a, i32 %b)
  ret i32 %r
}

define i32 @f(i32 %n, i32 %a, i32 %b) {
entry:
  %is_done = icmp eq i32 %n, 0
  br i1 %is_done, label %done, label %again
again:
  %quotient = udiv i32 %n, %a
  %remainder = urem i32 %quotient, %b
  %fewer = sub i32 %remainder, 1
  %rest = call i32 @step(i32 %fewer, i32 %b, i32 %a)
  %sum = call i32 @plus(i32 %rest, i32 %quotient)
  ret i32 %sum
done:
  ret i32 0
}

define i32 @user(i32 %n) {
  %r = call i32 @f(i32 %n, i32 3, i32 7)
  ret i32 %r
}
