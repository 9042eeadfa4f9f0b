; The recursive call passes another constant, so the clone for 12 may return something else.
; options: --passes promote,propagate,specialize --force --max-clones 1
; check: define i32 @main(
; check-next: %r = call i32 @last.spec.{{\d+}}(i32 %n, i32 12)
; check-next: ret i32 %r
define i32 @last(i32 %n, i32 %k) {
entry:
  %stop = icmp eq i32 %n, 0
  br i1 %stop, label %done, label %again
done:
  ret i32 %k
again:
  %m = sub i32 %n, 1
  %next = add i32 %k, 1
  %r = call i32 @last(i32 %m, i32 %next)
  ret i32 %r
}

define i32 @main(i32 %n) {
  %r = call i32 @last(i32 %n, i32 12)
  ret i32 %r
}
