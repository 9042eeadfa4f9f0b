; Each copy of an invoke unwinds to the same pad, whose phi needs an entry for each.
; options: --force
; check: invoke i32 @inc(
; check: invoke i32 @dbl(
; check: invoke i32 %f(
; check: %r = phi i32
; check: %code = phi i32 [ 7, %{{\d+}} ], [ 7, %{{\d+}} ], [ 7, %{{\d+}} ], [ 8, %next ]
@fmt = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)
declare i32 @__gcc_personality_v0(...)
@hooks = global [2 x ptr] [ptr @inc, ptr @dbl]

define internal i32 @inc(i32 %x) {
  %r = add i32 %x, 1
  ret i32 %r
}

define internal i32 @dbl(i32 %x) {
  %r = shl i32 %x, 1
  ret i32 %r
}

define i32 @main() personality ptr @__gcc_personality_v0 {
entry:
  %at = load volatile i32, ptr @one
  %p = getelementptr [2 x ptr], ptr @hooks, i32 0, i32 %at
  %f = load ptr, ptr %p
  %r = invoke i32 %f(i32 21) to label %next unwind label %pad
next:
  %same = phi i32 [ %r, %entry ]
  invoke i32 (ptr, ...) @printf(ptr @fmt, i32 %same) to label %done unwind label %pad
done:
  ret i32 0
pad:
  %code = phi i32 [ 7, %entry ], [ 8, %next ]
  landingpad { ptr, i32 } cleanup
  ret i32 %code
}

@one = global i32 1
