; The call touches no memory, but may be what keeps a bad pointer from being used.
; options: --passes hoist
; unchanged
declare void @may_exit() nounwind memory(none)

define void @load(i1 %c, ptr %p, ptr %q) {
entry:
  br i1 %c, label %left, label %right
left:
  %l = load i32, ptr %p
  ret void
right:
  call void @may_exit()
  %r = load i32, ptr %p
  ret void
}

define void @store(i1 %c, ptr %p, ptr %q) {
entry:
  br i1 %c, label %left, label %right
left:
  store i32 1, ptr %p
  ret void
right:
  call void @may_exit()
  store i32 1, ptr %p
  ret void
}
