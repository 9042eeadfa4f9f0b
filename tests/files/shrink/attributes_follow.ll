; What describes a parameter moves or goes with it, and what describes a result goes with that.
; options: --passes shrink
; llvm: 22
; check: define internal void @same(ptr nonnull %p)
; check: define internal noundef ptr @kept(ptr returned %p)
; check: define internal void @fill(ptr sret(i64) %out, i8 signext %x)
; check: define internal void @number()
; check: define internal void @real()
; check: define internal void @copy()
; check: call void @same(ptr nonnull %p){{$}}
; check: %q = call noundef ptr @kept(ptr returned %p)
; check: call void @fill(ptr sret(i64) %q, i8 signext 2)
; check: call void @number(), !annotation !2
; check: {{^ *}}call void @real(){{$}}
; check: call void @copy()
; check: invoke void @number()
; check-not: phi
define internal noundef nonnull align 8 ptr @same(i32 noundef %unused, ptr nonnull returned %p) {
  store i8 0, ptr %p
  ret ptr %p
}
define internal noundef ptr @kept(i32 zeroext %unused, ptr returned %p) { ret ptr %p }
define internal void @fill(ptr %unused, ptr sret(i64) %out, i8 signext %x) {
  store i8 %x, ptr %out
  ret void
}
define internal range(i32 0, 9) i32 @number(i32 returned %x) { ret i32 %x }
define internal nofpclass(nan) float @real(float %x) { ret float %x }
define internal void @copy(ptr byval(i64) %unused) { ret void }

declare i32 @personality(...)

define void @caller(ptr %p) personality ptr @personality {
  %a = call noundef nonnull ptr @same(i32 noundef 1, ptr nonnull returned %p)
  %q = call noundef ptr @kept(i32 zeroext 1, ptr returned %p)
  call void @fill(ptr null, ptr sret(i64) %q, i8 signext 2)
  %b = call range(i32 0, 9) i32 @number(i32 1), !range !0, !annotation !2
  %c = call fast nofpclass(nan) float @real(float 1.0), !fpmath !1
  call void @copy(ptr byval(i64) %p)
  %d = invoke i32 @number(i32 %b) to label %next unwind label %pad
next:
  %e = phi i32 [ %d, %0 ]
  ret void
pad:
  %caught = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %caught
}

!0 = !{i32 0, i32 9}
!1 = !{float 2.5}
!2 = !{!"note"}
