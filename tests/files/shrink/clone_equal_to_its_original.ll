; The original takes the calls of an equal clone, with their count, unless the linker may replace it.
; options: --passes shrink
; llvm: 22
; check: define i32 @exact(i32 %x) !prof !{!"function_entry_count", i64 12}
; check-not: @exact.spec
; check: call i32 @exact(i32 %x)
; check: call i32 @replaceable.spec.1(
; check: call i32 @shared.spec.1(
define i32 @exact(i32 %x) !prof !0 { ret i32 %x }
define internal i32 @exact.spec.1(i32 %renamed) !prof !1 { ret i32 %renamed }
define weak i32 @replaceable(i32 %x) { ret i32 %x }
define internal i32 @replaceable.spec.1(i32 %x) { ret i32 %x }
define linkonce_odr i32 @shared(i32 %x) { ret i32 %x }
define internal i32 @shared.spec.1(i32 %x) { ret i32 %x }

define i32 @caller(i32 %x) {
  %a = call i32 @exact.spec.1(i32 %x)
  %b = call i32 @replaceable.spec.1(i32 %a)
  %c = call i32 @shared.spec.1(i32 %b)
  ret i32 %c
}

!0 = !{!"function_entry_count", i64 5}
!1 = !{!"function_entry_count", i64 7}
