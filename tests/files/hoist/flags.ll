; The kept copy has the flags that both had.
; options: --passes hoist
; check: entry:
; check-next: = add nsw i32
; check-next: = getelementptr i8
; check-next: = fmul nnan float
; check-next: br i1 %c
define void @f(i1 %c, ptr %p, i32 %x, float %f) {
entry:
  br i1 %c, label %left, label %right
left:
  %l = add nuw nsw i32 %x, 1
  %l.at = getelementptr inbounds i8, ptr %p, i32 %x
  %l.square = fmul nnan ninf float %f, %f
  ret void
right:
  %r = add nsw i32 %x, 1
  %r.at = getelementptr i8, ptr %p, i32 %x
  %r.square = fmul nnan nsz float %f, %f
  ret void
}
