; A constant reaches a function that only a broker calls. The address of the other goes elsewhere too.
; options: --passes propagate
; check: define internal void @region(
; check-next: call void @use(i64 4)
; check: define internal void @shared(
; check-next: call void @use(i64 %stride)
@elsewhere = global ptr @shared
declare void @use(i64)
declare !callback !0 void @fork(ptr, ...)

define internal void @region(ptr %thread, i64 %stride) {
  call void @use(i64 %stride)
  ret void
}

define internal void @shared(ptr %thread, i64 %stride) {
  call void @use(i64 %stride)
  ret void
}

define void @run() {
  call void (ptr, ...) @fork(ptr @region, i64 4)
  call void (ptr, ...) @fork(ptr @shared, i64 4)
  ret void
}

!0 = !{!1}
!1 = !{i64 0, i64 -1, i1 true}
