; In the clone for y = 2, g(x, y) and g(x, 2) call the clone. g(x, 3) must not.
; options: --passes promote,propagate,specialize --force --max-clones 1
; clones: 1
; check: define internal void [[CLONE:@g\.spec\.\d+]](
; check: call void @sink(i32 2)
; check: call void [[CLONE]](i32 %a, i32 2)
; check: call void [[CLONE]](i32 %b, i32 2)
; check: call void @g(i32 %c, i32 3)
; check: define void @main(
; check: call void [[CLONE]](i32 %x, i32 2)
declare void @sink(i32)

define internal void @g(i32 %x, i32 %y) {
entry:
  call void @sink(i32 %y)
  %stop = icmp sle i32 %x, 0
  br i1 %stop, label %done, label %again
again:
  %a = sub i32 %x, 1
  call void @g(i32 %a, i32 %y)
  %b = sub i32 %x, 2
  call void @g(i32 %b, i32 2)
  %c = sub i32 %x, 3
  call void @g(i32 %c, i32 3)
  br label %done
done:
  ret void
}

define void @main(i32 %x) {
  call void @g(i32 %x, i32 2)
  ret void
}
