; A load before the `invoke` would miss what the callee writes.
; options: --passes hoist
; unchanged
declare i32 @make()
declare i32 @__gxx_personality_v0(...)

define void @f(ptr %p) personality ptr @__gxx_personality_v0 {
entry:
  %z = invoke i32 @make() to label %normal unwind label %pad
normal:
  %normal.v = load i32, ptr %p
  ret void
pad:
  %caught = landingpad { ptr, i32 } cleanup
  %pad.v = load i32, ptr %p
  resume { ptr, i32 } %caught
}
