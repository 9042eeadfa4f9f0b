; `-finstrument-functions` has the back end add calls to hooks, so this function does more than return.
; check: call i32 @sum(
@entered = global i32 0
@format = private constant [7 x i8] c"%d %d\0A\00"
declare i32 @printf(ptr, ...)

define void @__cyg_profile_func_enter(ptr %function, ptr %site) {
  store i32 1, ptr @entered
  ret void
}

define i32 @sum(i32 %n) "instrument-function-entry"="__cyg_profile_func_enter" {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %total = phi i32 [ 0, %entry ], [ %more, %loop ]
  %more = add i32 %total, %i
  %next = add i32 %i, 1
  %goes_on = icmp ult i32 %i, %n
  br i1 %goes_on, label %loop, label %done
done:
  ret i32 %more
}

; Built by clang, it prints `55 1`.
define i32 @main() {
  %r = call i32 @sum(i32 10)
  %entered = load i32, ptr @entered
  call i32 (ptr, ...) @printf(ptr @format, i32 %r, i32 %entered)
  ret i32 0
}
