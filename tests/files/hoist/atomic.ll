; Atomic accesses stay where they are, and no load passes a fence.
; options: --passes hoist
; unchanged
define void @load(i1 %c, ptr %p, ptr %q) {
entry:
  br i1 %c, label %left, label %right
left:
  %l = load atomic i32, ptr %p monotonic, align 4
  ret void
right:
  %r = load atomic i32, ptr %p monotonic, align 4
  ret void
}

define void @store(i1 %c, ptr %p, ptr %q) {
entry:
  br i1 %c, label %left, label %right
left:
  store atomic i32 1, ptr %p release, align 4
  ret void
right:
  store atomic i32 1, ptr %p release, align 4
  ret void
}

define void @fence(i1 %c, ptr %p, ptr %q) {
entry:
  br i1 %c, label %left, label %right
left:
  %l = load i32, ptr %p
  ret void
right:
  fence acquire
  %r = load i32, ptr %p
  ret void
}
