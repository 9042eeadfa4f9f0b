; The kept call promises only what both did.
; options: --passes hoist
; check: entry:
; check-next: = call noundef ptr @find(ptr nonnull %p)
; check-next: br i1 %c
; count: 1 call 
declare ptr @find(ptr) nounwind willreturn memory(none)

define void @f(i1 %c, ptr %p, ptr %q) {
entry:
  br i1 %c, label %left, label %right
left:
  %l = tail call noundef nonnull ptr @find(ptr nonnull dereferenceable(8) %p)
  ret void
right:
  %r = call noundef ptr @find(ptr noundef nonnull %p)
  ret void
}
