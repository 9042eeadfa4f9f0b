; A handler further up would see the store.
; options: --passes hoist
; unchanged
declare void @may_throw() willreturn memory(none)

define void @f(i1 %c, ptr %p, ptr %q) {
entry:
  br i1 %c, label %left, label %right
left:
  store i32 1, ptr %p
  ret void
right:
  call void @may_throw()
  store i32 1, ptr %p
  ret void
}
