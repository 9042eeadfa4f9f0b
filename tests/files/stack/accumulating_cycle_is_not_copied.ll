; LLVM makes a loop of @a and @h1, but not of a clone of each: it would inline them in another order.
; options: --force
; clones: 0
define i32 @a(i32 %n, i32 %k) {
entry:
  %is_done = icmp eq i32 %n, 0
  br i1 %is_done, label %done, label %again
again:
  %fewer = sub i32 %n, 1
  %rest = call i32 @h1(i32 %fewer, i32 %k)
  %sum = add i32 %rest, 1
  ret i32 %sum
done:
  ret i32 0
}

define internal i32 @h1(i32 %n, i32 %k) {
  %quotient = udiv i32 %n, %k
  %r = call i32 @a(i32 %quotient, i32 %k)
  ret i32 %r
}

define i32 @user(i32 %n) {
  %r = call i32 @h1(i32 %n, i32 1)
  ret i32 %r
}
