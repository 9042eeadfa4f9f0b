; LLVM inlines @visit into the clone before it looks for tail calls, and then sees a slot escape. So the call
; is marked here. That in @lends is not, as it may read its caller's slot.
; options: --force
; check: define internal void @each.spec.
; check: tail call void @each.spec.
; check-not: tail call
declare void @use(ptr)

define internal void @visit() {
  %slot = alloca i32
  call void @use(ptr %slot)
  ret void
}

define void @each(ptr %f, i32 %n) {
entry:
  %is_done = icmp eq i32 %n, 0
  br i1 %is_done, label %done, label %again
again:
  call void %f()
  %fewer = sub i32 %n, 1
  call void @each(ptr %f, i32 %fewer)
  br label %done
done:
  ret void
}

define void @lends(i32 %n) {
  %slot = alloca i32
  %unused = add i32 %n, 1
  call void @use(ptr %slot)
  call void @visit()
  call void @lends(i32 %n)
  ret void
}

define void @user(i32 %n) {
  call void @each(ptr @visit, i32 %n)
  ret void
}
