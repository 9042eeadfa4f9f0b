; Each callee lacks one promise.
; options: --passes hoist
; unchanged
declare i32 @writes() nounwind willreturn
declare i32 @throws() willreturn memory(none)
declare i32 @spins() nounwind memory(none)

define void @calls_writes(i1 %c, i32 %x, i32 %y) {
entry:
  br i1 %c, label %left, label %right
left:
  %l = call i32 @writes()
  ret void
right:
  %r = call i32 @writes()
  ret void
}

define void @calls_throws(i1 %c, i32 %x, i32 %y) {
entry:
  br i1 %c, label %left, label %right
left:
  %l = call i32 @throws()
  ret void
right:
  %r = call i32 @throws()
  ret void
}

define void @calls_spins(i1 %c, i32 %x, i32 %y) {
entry:
  br i1 %c, label %left, label %right
left:
  %l = call i32 @spins()
  ret void
right:
  %r = call i32 @spins()
  ret void
}
