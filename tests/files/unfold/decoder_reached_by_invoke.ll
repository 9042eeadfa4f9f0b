; Once the decoder is inlined, its call of @lock must unwind to the pad of @run. Its own pad must also catch
; what that one does, and go on there instead of resuming.
; options: --force
; check: define internal i32 @run.spec.
; check-not: {{switch|resume|@decode|call void @lock}}
; check: invoke void @lock()
; check-not: {{switch|resume|@decode|call void @lock}}
; check: landingpad { ptr, i32 }
; check-next: cleanup
; check-next: catch ptr null
; check-next: call void @unlock()
; check-next: sub i32 0,
; check-not: {{switch|resume|@decode|call void @lock}}
@code = internal constant [6 x i8] c"\01\02\01\02\02\00"
declare void @lock()
declare void @poll()
declare void @unlock() nounwind
declare i32 @__gxx_personality_v0(...)

define internal i8 @decode(ptr %cursor) personality ptr @__gxx_personality_v0 {
entry:
  call void @lock()
  invoke void @poll() to label %fetch unwind label %clean
fetch:
  call void @unlock()
  %pc = load ptr, ptr %cursor
  %next = getelementptr i8, ptr %pc, i64 1
  store ptr %next, ptr %cursor
  %op = load i8, ptr %pc
  ret i8 %op
clean:
  %exception = landingpad { ptr, i32 } cleanup
  call void @unlock()
  resume { ptr, i32 } %exception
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
