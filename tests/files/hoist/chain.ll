; An address, a load, a sum and a store rise in one run, each after what it needs.
; options: --passes hoist
; check: entry:
; check-next: getelementptr
; check-next: load i32
; check-next: add i32
; check-next: store i32
; check-next: br i1 %c
; count: 1 getelementptr
; count: 1 load i32
; count: 1 add i32
; count: 1 store i32
define void @f(i1 %c, ptr %p, ptr %q, i32 %x) {
entry:
  br i1 %c, label %left, label %right
left:
  %l.at = getelementptr i32, ptr %p, i32 %x
  %l.old = load i32, ptr %l.at
  %l.new = add i32 %l.old, 1
  store i32 %l.new, ptr %l.at
  ret void
right:
  %r.at = getelementptr i32, ptr %p, i32 %x
  %r.old = load i32, ptr %r.at
  %r.new = add i32 %r.old, 1
  store i32 %r.new, ptr %r.at
  ret void
}
