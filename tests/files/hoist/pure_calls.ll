; Calls that return and write nothing are values like any other.
; options: --passes hoist
; check: entry:
; check-next: call i32 @pure
; check-next: call i32 @peek
; check-next: br i1 %c
; count: 1 call i32 @pure
; count: 1 call i32 @peek
declare i32 @pure(i32) nounwind willreturn memory(none)
declare i32 @peek() nounwind willreturn memory(read)

define void @f(i1 %c, i32 %x, i32 %y) {
entry:
  br i1 %c, label %left, label %right
left:
  %l = call i32 @pure(i32 %x)
  %l.seen = call i32 @peek()
  ret void
right:
  %r = call i32 @pure(i32 %x)
  %r.seen = call i32 @peek()
  ret void
}
