; Equal calls are run once, so this needs little fuel.
; clones: 0
; check: define i32 @user(ptr %p)
; check-next: ret i32 102334155
define internal i32 @fib(i32 %n) {
  %small = icmp ult i32 %n, 2
  br i1 %small, label %base, label %step
base:
  ret i32 %n
step:
  %n1 = sub i32 %n, 1
  %n2 = sub i32 %n, 2
  %a = call i32 @fib(i32 %n1)
  %b = call i32 @fib(i32 %n2)
  %r = add i32 %a, %b
  ret i32 %r
}

define i32 @user(ptr %p) {
  %r = call i32 @fib(i32 40)
  ret i32 %r
}
