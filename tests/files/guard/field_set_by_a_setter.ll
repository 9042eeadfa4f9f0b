; The field is followed to the setter's argument, so @dbl, which has the same type, is no candidate.
; The object is visible, so nothing is proved. The loop's phis must follow the new blocks.
; check: define i32 @run(
; check: icmp eq ptr %f, @inc
; check: call i32 @inc(i32 %x)
; check: call i32 %f(i32 %x)
; check: %y = phi i32
; count: 1 icmp eq ptr
@fmt = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)
%object = type { ptr, ptr }
@object = global %object zeroinitializer

define internal i32 @inc(i32 %x) {
  %r = add i32 %x, 1
  ret i32 %r
}

define internal i32 @dbl(i32 %x) {
  %r = shl i32 %x, 1
  ret i32 %r
}

define void @set(ptr %o, ptr %other, ptr %step) {
  %a = getelementptr %object, ptr %o, i32 0, i32 0
  store ptr %other, ptr %a
  %b = getelementptr %object, ptr %o, i32 0, i32 1
  store ptr %step, ptr %b
  ret void
}

define i32 @run(ptr %o) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %j, %loop ]
  %x = phi i32 [ 1, %entry ], [ %y, %loop ]
  %p = getelementptr %object, ptr %o, i32 0, i32 1
  %f = load volatile ptr, ptr %p
  %y = call i32 %f(i32 %x)
  %j = add i32 %i, 1
  %more = icmp ult i32 %j, 5
  br i1 %more, label %loop, label %done
done:
  ret i32 %y
}

define i32 @main() {
  call void @set(ptr @object, ptr @dbl, ptr @inc)
  %a = call i32 @run(ptr @object)
  call i32 (ptr, ...) @printf(ptr @fmt, i32 %a)
  ; A store that the guess does not see: the test fails, and the indirect call runs.
  %slot = getelementptr i8, ptr @object, i64 8
  store ptr @dbl, ptr %slot
  %b = call i32 @run(ptr @object)
  call i32 (ptr, ...) @printf(ptr @fmt, i32 %b)
  ret i32 0
}
