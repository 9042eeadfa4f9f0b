; Volatile accesses stay where they are.
; options: --passes hoist
; unchanged
define void @load(i1 %c, ptr %p, ptr %q) {
entry:
  br i1 %c, label %left, label %right
left:
  %l = load volatile i32, ptr %p
  ret void
right:
  %r = load volatile i32, ptr %p
  ret void
}

define void @store(i1 %c, ptr %p, ptr %q) {
entry:
  br i1 %c, label %left, label %right
left:
  store volatile i32 1, ptr %p
  ret void
right:
  store volatile i32 1, ptr %p
  ret void
}
