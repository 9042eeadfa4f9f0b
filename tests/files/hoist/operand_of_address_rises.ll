; The address stays with its stores, and uses the load that has risen. An address that a rising load needs goes along.
; options: --passes hoist
; check: entry:
; check-next: getelementptr i8, ptr %p, i64 8
; check-next: [[OBJECT:%[\w.]+]] = load ptr
; check-next: br i1 %c
; check: left:
; check-next: %l.field = getelementptr i8, ptr [[OBJECT]], i64 4
; check: right:
; check-next: %r.field = getelementptr i8, ptr [[OBJECT]], i64 4
; check-next: store i32 2, ptr %r.field
define void @f(i1 %c, ptr %p) {
entry:
  br i1 %c, label %left, label %right
left:
  %l.at = getelementptr i8, ptr %p, i64 8
  %l.object = load ptr, ptr %l.at
  %l.field = getelementptr i8, ptr %l.object, i64 4
  store i32 1, ptr %l.field
  ret void
right:
  %r.at = getelementptr i8, ptr %p, i64 8
  %r.object = load ptr, ptr %r.at
  %r.field = getelementptr i8, ptr %r.object, i64 4
  store i32 2, ptr %r.field
  ret void
}
