; LLVM inlines @step only while it has one caller, and only then is @f a loop. A clone of @f would be a second.
; options: --force
; clones: 0
define internal i32 @step(i32 %n, i32 %x0) {
  %y0 = mul i32 %x0, %n
  %x1 = xor i32 %y0, 1
  %y1 = mul i32 %x1, %n
  %x2 = xor i32 %y1, 2
  %y2 = mul i32 %x2, %n
  %x3 = xor i32 %y2, 3
  %y3 = mul i32 %x3, %n
  %x4 = xor i32 %y3, 4
  %y4 = mul i32 %x4, %n
  %x5 = xor i32 %y4, 5
  %y5 = mul i32 %x5, %n
  %x6 = xor i32 %y5, 6
  %y6 = mul i32 %x6, %n
  %x7 = xor i32 %y6, 7
  %y7 = mul i32 %x7, %n
  %x8 = xor i32 %y7, 8
  %y8 = mul i32 %x8, %n
  %x9 = xor i32 %y8, 9
  %y9 = mul i32 %x9, %n
  %x10 = xor i32 %y9, 10
  %y10 = mul i32 %x10, %n
  %x11 = xor i32 %y10, 11
  %y11 = mul i32 %x11, %n
  %x12 = xor i32 %y11, 12
  %y12 = mul i32 %x12, %n
  %x13 = xor i32 %y12, 13
  %y13 = mul i32 %x13, %n
  %x14 = xor i32 %y13, 14
  %y14 = mul i32 %x14, %n
  %x15 = xor i32 %y14, 15
  %y15 = mul i32 %x15, %n
  %x16 = xor i32 %y15, 16
  %y16 = mul i32 %x16, %n
  %x17 = xor i32 %y16, 17
  %y17 = mul i32 %x17, %n
  %x18 = xor i32 %y17, 18
  %y18 = mul i32 %x18, %n
  %x19 = xor i32 %y18, 19
  %y19 = mul i32 %x19, %n
  %x20 = xor i32 %y19, 20
  %y20 = mul i32 %x20, %n
  %x21 = xor i32 %y20, 21
  %y21 = mul i32 %x21, %n
  %x22 = xor i32 %y21, 22
  %y22 = mul i32 %x22, %n
  %x23 = xor i32 %y22, 23
  %y23 = mul i32 %x23, %n
  %x24 = xor i32 %y23, 24
  %fewer = sub i32 %n, 1
  %rest = call i32 @f(i32 %fewer, i32 7)
  %sum = add i32 %rest, %x24
  ret i32 %sum
}

define i32 @f(i32 %n, i32 %k) {
entry:
  %is_done = icmp eq i32 %n, 0
  br i1 %is_done, label %done, label %again
again:
  %quotient = udiv i32 %n, %k
  %r = call i32 @step(i32 %n, i32 %quotient)
  ret i32 %r
done:
  ret i32 0
}
