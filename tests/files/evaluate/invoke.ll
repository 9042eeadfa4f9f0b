; An `invoke` keeps its edges, but its result is known.
; check: invoke i32 @sum
; check: ret i32 55
declare i32 @__gxx_personality_v0(...)

define i32 @sum(i32 %n) {
entry:
  %limit = and i32 %n, 15
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = phi i32 [ 0, %entry ], [ %total, %loop ]
  %total = add i32 %old, %i
  %next = add i32 %i, 1
  %more = icmp ult i32 %i, %limit
  br i1 %more, label %loop, label %done
done:
  ret i32 %total
}

define i32 @user() personality ptr @__gxx_personality_v0 {
  %r = invoke i32 @sum(i32 10) to label %done unwind label %caught
done:
  ret i32 %r
caught:
  landingpad { ptr, i32 } catch ptr null
  ret i32 0
}
