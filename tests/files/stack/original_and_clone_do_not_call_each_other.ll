; The clone for 7 calls the original, so the original may not call that clone.
; options: --passes specialize --force
; check: define i32 @f(
; check: call i32 @f(i32 %fewer, i32 7)
; check: define i32 @user(
; check: call i32 @f.spec.
define i32 @f(i32 %n, i32 %k) {
entry:
  %quotient = udiv i32 %n, %k
  %fewer = sub i32 %n, 1
  switch i32 %k, label %fixed [ i32 7, label %varying i32 1, label %done ]
varying:
  %a = call i32 @f(i32 %fewer, i32 %n)
  %sum = add i32 %a, %quotient
  ret i32 %sum
fixed:
  %b = call i32 @f(i32 %fewer, i32 7)
  ret i32 %b
done:
  ret i32 0
}

define i32 @user(i32 %n) {
  %r = call i32 @f(i32 %n, i32 7)
  ret i32 %r
}
