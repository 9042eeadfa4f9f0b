; The depth is bounded.
; check: define i32 @user()
; check-next: call i32 @sum
define i32 @sum(i32 %wide) {
  %n = and i32 %wide, 255
  %small = icmp ult i32 %n, 2
  br i1 %small, label %base, label %step
base:
  ret i32 %n
step:
  %n1 = sub i32 %n, 1
  %a = call i32 @sum(i32 %n1)
  %r = add i32 %a, %n
  ret i32 %r
}

define i32 @user() {
  %r = call i32 @sum(i32 200)
  ret i32 %r
}
