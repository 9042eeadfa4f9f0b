; The clones call each other, and the two originals, which only call each other, go.
; options:
; options: --force
; clones: 4
; count: 0 @ping(
; count: 0 @pong(
; count: 0 call void %f(
declare void @left(i32)
declare void @right(i32)

define internal void @ping(ptr %f, i32 %n) {
entry:
  %stop = icmp eq i32 %n, 0
  br i1 %stop, label %done, label %again
again:
  call void @pong(ptr %f, i32 %n)
  br label %done
done:
  ret void
}

define internal void @pong(ptr %f, i32 %n) {
  call void %f(i32 %n)
  %m = sub i32 %n, 1
  call void @ping(ptr %f, i32 %m)
  ret void
}

define void @main(i32 %n) {
  call void @ping(ptr @left, i32 %n)
  call void @ping(ptr @right, i32 %n)
  ret void
}
