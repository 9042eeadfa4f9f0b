; A `musttail` call takes no stack, whichever function it goes to.
; options: --force --passes specialize
; clones: 2
; count: 2 musttail call i32 @f.spec.
define i32 @f(i32 %n, i32 %a, i32 %b) {
entry:
  %is_done = icmp eq i32 %n, 0
  br i1 %is_done, label %done, label %again
again:
  %quotient = udiv i32 %n, %a
  %remainder = urem i32 %quotient, %b
  %fewer = sub i32 %remainder, 1
  %rest = musttail call i32 @f(i32 %fewer, i32 %b, i32 %a)
  ret i32 %rest
done:
  ret i32 0
}

define i32 @user(i32 %n) {
  %r = call i32 @f(i32 %n, i32 3, i32 7)
  ret i32 %r
}
