; The branch that 4 rules out is the only way to @never, and to a second value for the phi.
; options: --passes propagate
; check-not: @never
; check: define internal i32 @f(
; check-not: br
; check: ret i32 8
; check: ret i32 9
define internal i32 @never() {
  ret i32 0
}

define internal i32 @f(i32 %k) {
entry:
  %small = icmp slt i32 %k, 3
  br i1 %small, label %rare, label %usual
rare:
  %zero = call i32 @never()
  br label %done
usual:
  %twice = mul i32 %k, 2
  br label %done
done:
  %r = phi i32 [ %zero, %rare ], [ %twice, %usual ]
  ret i32 %r
}

define i32 @main() {
  %a = call i32 @f(i32 4)
  %b = add i32 %a, 1
  ret i32 %b
}
