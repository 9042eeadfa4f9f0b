; The result of an `invoke` exists only on its normal edge.
; options: --passes hoist
; check: normal:
; check-next: mul i32 %z
; check-next: br i1 %c
; count: 1 mul
declare i32 @make()
declare i32 @__gxx_personality_v0(...)

define void @f(i1 %c) personality ptr @__gxx_personality_v0 {
entry:
  %z = invoke i32 @make() to label %normal unwind label %pad
normal:
  br i1 %c, label %a, label %b
a:
  %a.v = mul i32 %z, 3
  ret void
b:
  %b.v = mul i32 %z, 3
  ret void
pad:
  %caught = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %caught
}
