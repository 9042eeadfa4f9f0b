; Assembly that is marked `unwind` may throw, so once inlined it needs the pad of @run. Other assembly does not.
; options: --force
; check: define internal i32 @run.spec.
; check: call void asm sideeffect "nop"
; check-next: invoke void asm sideeffect unwind "call poll"
; check-not: {{switch|call void asm sideeffect unwind}}
@code = internal constant [6 x i8] c"\01\02\01\02\02\00"
declare i32 @__gxx_personality_v0(...)

define internal i8 @decode(ptr %cursor) {
  call void asm sideeffect "nop", ""()
  call void asm sideeffect unwind "call poll", ""()
  %pc = load ptr, ptr %cursor
  %next = getelementptr i8, ptr %pc, i64 1
  store ptr %next, ptr %cursor
  %op = load i8, ptr %pc
  ret i8 %op
}

define i32 @run(ptr %code, i32 %x) personality ptr @__gxx_personality_v0 {
entry:
  %cursor = alloca ptr
  store ptr %code, ptr %cursor
  br label %loop
loop:
  %acc = phi i32 [ %x, %entry ], [ %sum, %add ], [ %tripled, %triple ]
  %op = invoke i8 @decode(ptr %cursor) to label %dispatch unwind label %caught
dispatch:
  switch i8 %op, label %done [ i8 1, label %add i8 2, label %triple ]
add:
  %sum = add i32 %acc, 7
  br label %loop
triple:
  %tripled = mul i32 %acc, 3
  br label %loop
caught:
  landingpad { ptr, i32 } catch ptr null
  %negated = sub i32 0, %acc
  ret i32 %negated
done:
  ret i32 %acc
}

define i32 @user(i32 %x) {
  %r = call i32 @run(ptr @code, i32 %x)
  ret i32 %r
}
