; The profiled calls that go to the clone take their count with them.
; options: --passes promote,propagate,specialize
; check: define void @apply(ptr %f) !prof !{!"function_entry_count", i64 30}
; check: define internal void @apply.spec.{{\d+}}(ptr %f) !prof !{!"function_entry_count", i64 70}
; check-next: call void @g(){{$}}
declare void @g()

define void @apply(ptr %f) !prof !0 {
  call void %f(), !prof !2
  ret void
}

define void @main() {
  call void @apply(ptr @g), !prof !1
  ret void
}

!0 = !{!"function_entry_count", i64 100}
!1 = !{!"branch_weights", i32 70}
!2 = !{!"VP", i32 0, i64 100, i64 1234, i64 70}
