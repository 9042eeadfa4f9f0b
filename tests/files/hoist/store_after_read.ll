; The load and the call may read what the store overwrites.
; options: --passes hoist
; unchanged
declare i32 @peek() nounwind willreturn memory(read)

define void @load(i1 %c, ptr %p, ptr %q) {
entry:
  br i1 %c, label %left, label %right
left:
  store i32 1, ptr %p
  ret void
right:
  %old = load i32, ptr %q
  store i32 1, ptr %p
  ret void
}

define void @call(i1 %c, ptr %p, ptr %q) {
entry:
  br i1 %c, label %left, label %right
left:
  store i32 1, ptr %p
  ret void
right:
  %old = call i32 @peek()
  store i32 1, ptr %p
  ret void
}
