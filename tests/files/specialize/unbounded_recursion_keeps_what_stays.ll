; The count takes too many values for a chain, so one clone binds the callback alone.
; clones: 1
; check: define internal void @repeat.spec.{{\d+}}(i32 %n)
; check: call void @tick(i32 %n)
declare void @tick(i32)

define void @repeat(ptr %f, i32 %n) {
entry:
  %stop = icmp eq i32 %n, 0
  br i1 %stop, label %done, label %again
again:
  call void %f(i32 %n)
  %m = sub i32 %n, 1
  call void @repeat(ptr %f, i32 %m)
  br label %done
done:
  ret void
}

define void @entry() {
  call void @repeat(ptr @tick, i32 1000)
  ret void
}
