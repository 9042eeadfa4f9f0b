; A clone that only returns its own result or its constant returns that constant.
; options: --force
; check: define i32 @main(
; check: ret i32 12
define i32 @last(i32 %n, i32 %k) {
entry:
  %stop = icmp eq i32 %n, 0
  br i1 %stop, label %done, label %again
done:
  ret i32 %k
again:
  %m = sub i32 %n, 1
  %r = call i32 @last(i32 %m, i32 %k)
  ret i32 %r
}

define i32 @main(i32 %n) {
  %r = call i32 @last(i32 %n, i32 12)
  ret i32 %r
}
