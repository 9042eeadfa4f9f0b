; A chain that goes round in tail position would be cut, and then serve only the first trip.
; clones: 0
define i32 @f(i32 %n, i32 %a, i32 %b) {
entry:
  %is_done = icmp eq i32 %n, 0
  br i1 %is_done, label %done, label %again
again:
  %quotient = udiv i32 %n, %a
  %remainder = urem i32 %quotient, %b
  %fewer = sub i32 %remainder, 1
  %rest = call i32 @f(i32 %fewer, i32 %b, i32 %a)
  %sum = add i32 %rest, %quotient
  ret i32 %sum
done:
  ret i32 0
}

define i32 @user(i32 %n) {
  %r = call i32 @f(i32 %n, i32 3, i32 7)
  ret i32 %r
}
