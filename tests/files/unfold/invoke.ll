; Each copy of an `invoke` has a landing pad, from which the program goes on in a known state.
; options: --force
; check: define internal i32 @run.spec.
; check-not: switch
; check: invoke i32 @risky(i32 %x)
; check-not: switch
; count: 3 landingpad
@code = internal constant [6 x i8] c"\01\02\01\02\02\00"
declare i32 @risky(i32)
declare i32 @__gxx_personality_v0(...)

define i32 @run(ptr %code, i32 %x) personality ptr @__gxx_personality_v0 {
entry:
  br label %loop
loop:
  %pc = phi i64 [ 0, %entry ], [ %next, %joined ], [ %next, %second ]
  %acc = phi i32 [ %x, %entry ], [ %a, %joined ], [ %b, %second ]
  %next = add i64 %pc, 1
  %at = getelementptr i8, ptr %code, i64 %pc
  %op = load i8, ptr %at
  switch i8 %op, label %done [ i8 1, label %first i8 2, label %second ]
first:
  %got = invoke i32 @risky(i32 %acc) to label %joined unwind label %caught
caught:
  landingpad { ptr, i32 } catch ptr null
  br label %joined
joined:
  %a = phi i32 [ %got, %first ], [ -1, %caught ]
  br label %loop
second:
  %b = mul i32 %acc, 3
  br label %loop
done:
  ret i32 %acc
}

define i32 @user(i32 %x) {
  %r = call i32 @run(ptr @code, i32 %x)
  ret i32 %r
}
