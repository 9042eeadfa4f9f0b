; The kept load has only the metadata that both had.
; options: --passes hoist
; check: entry:
; check-next: load i32, ptr %p, align 4, !noundef !0{{$}}
; check-next: br i1 %c
; count: 1 load
define void @f(i1 %c, ptr %p, ptr %q) {
entry:
  br i1 %c, label %left, label %right
left:
  %l = load i32, ptr %p, align 4, !range !1, !noundef !0
  ret void
right:
  %r = load i32, ptr %p, align 4, !range !2, !noundef !0, !invariant.load !0
  ret void
}

!0 = !{}
!1 = !{i32 0, i32 10}
!2 = !{i32 20, i32 30}
