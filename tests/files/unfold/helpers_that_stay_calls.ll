; Each helper but the last has one reason not to become a part of the interpreter.
; options: --passes specialize --always run
; check: define internal i32 @run.spec.
; check: @no_inline
; check: @not_at_this_call
; check: @replaceable
; check: @not_optimized
; check: @other_features
; check: @other_section
; check: @may_loop_for_ever
; check: @other_personality
; check: @asks_for_its_frame
; check: @large_slot
; check: @dynamic_slot
; check: @recursive
; check: @variadic
; check: @by_value
; check-next: call void @observe(ptr null
; check-not: switch
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
@code = internal constant [5 x i8] c"\02\01\02\02\00"
declare void @observe(ptr, i32)
declare ptr @llvm.frameaddress.p0(i32)
declare i32 @__gxx_personality_v0(...)

define internal void @no_inline(ptr %p, i32 %x) mustprogress noinline {
  store i32 %x, ptr %p
  ret void
}

define internal void @not_at_this_call(ptr %p, i32 %x) mustprogress {
  store i32 %x, ptr %p
  ret void
}

define weak void @replaceable(ptr %p, i32 %x) mustprogress {
  store i32 %x, ptr %p
  ret void
}

define internal void @not_optimized(ptr %p, i32 %x) mustprogress noinline optnone {
  store i32 %x, ptr %p
  ret void
}

define internal void @other_features(ptr %p, i32 %x) mustprogress "target-features"="+avx2" {
  store i32 %x, ptr %p
  ret void
}

define internal void @other_section(ptr %p, i32 %x) mustprogress section ".text.cold" {
  store i32 %x, ptr %p
  ret void
}

define internal void @may_loop_for_ever(ptr %p, i32 %x) nounwind {
  store i32 %x, ptr %p
  ret void
}

define internal void @other_personality(ptr %p, i32 %x) mustprogress personality ptr @__gxx_personality_v0 {
  invoke void @observe(ptr %p, i32 %x) to label %done unwind label %failed
failed:
  %caught = landingpad { ptr, i32 } catch ptr null
  ret void
done:
  ret void
}

define internal void @asks_for_its_frame(ptr %p, i32 %x) mustprogress {
  %frame = call ptr @llvm.frameaddress.p0(i32 0)
  call void @observe(ptr %frame, i32 %x)
  ret void
}

define internal void @large_slot(ptr %p, i32 %x) mustprogress {
  %own = alloca [2000 x i8]
  call void @observe(ptr %own, i32 %x)
  ret void
}

define internal void @dynamic_slot(ptr %p, i32 %x) mustprogress {
  %own = alloca i8, i32 %x
  call void @observe(ptr %own, i32 %x)
  ret void
}

define internal void @recursive(ptr %p, i32 %x) mustprogress {
  %more = load volatile i1, ptr %p
  br i1 %more, label %again, label %done
again:
  call void @recursive(ptr %p, i32 %x)
  br label %done
done:
  ret void
}

define internal void @variadic(ptr %p, i32 %x, ...) mustprogress {
  store i32 %x, ptr %p
  ret void
}

define internal void @by_value(ptr byval(i32) %p, i32 %x) mustprogress {
  store i32 %x, ptr %p
  ret void
}

define internal void @inlined(ptr %p, i32 %x) mustprogress {
  call void @observe(ptr null, i32 %x)
  ret void
}

define i32 @run(ptr %code, i32 %x) mustprogress {
entry:
  %slot = alloca [2 x i32]
  br label %loop
loop:
  %pc = phi i64 [ 0, %entry ], [ %next, %first ], [ %next, %second ]
  %acc = phi i32 [ %x, %entry ], [ %a, %first ], [ %b, %second ]
  %next = add i64 %pc, 1
  %at = getelementptr i8, ptr %code, i64 %pc
  %op = load i8, ptr %at
  switch i8 %op, label %done [ i8 1, label %first i8 2, label %second ]
first:
  call void @no_inline(ptr %slot, i32 %acc)
  call void @not_at_this_call(ptr %slot, i32 %acc) noinline
  call void @replaceable(ptr %slot, i32 %acc)
  call void @not_optimized(ptr %slot, i32 %acc)
  call void @other_features(ptr %slot, i32 %acc)
  call void @other_section(ptr %slot, i32 %acc)
  call void @may_loop_for_ever(ptr %slot, i32 %acc)
  call void @other_personality(ptr %slot, i32 %acc)
  call void @asks_for_its_frame(ptr %slot, i32 %acc)
  call void @large_slot(ptr %slot, i32 %acc)
  call void @dynamic_slot(ptr %slot, i32 %acc)
  call void @recursive(ptr %slot, i32 %acc)
  call void (ptr, i32, ...) @variadic(ptr %slot, i32 %acc)
  call void @by_value(ptr byval(i32) %slot, i32 %acc)
  call void @inlined(ptr %slot, i32 %acc)
  %a = add i32 %acc, 7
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
