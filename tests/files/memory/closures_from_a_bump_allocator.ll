; The first closure stays known while the second is carved above it.
; check-not: call i64 %
; count: 1 call i64 @next(
; count: 1 call i64 @double(
; clones: 2
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
@arena = internal global [64 x i64] zeroinitializer
@cursor = internal global ptr @arena

define internal i64 @iterate(ptr %closure, i64 %limit) noinline {
entry:
  br label %loop
loop:
  %x = phi i64 [ 1, %entry ], [ %y, %loop ]
  %code = load ptr, ptr %closure
  %y = call i64 %code(i64 %x)
  %more = icmp ult i64 %y, %limit
  br i1 %more, label %loop, label %done
done:
  ret i64 %y
}

define internal i64 @next(i64 %x) {
  %r = add i64 %x, 1
  ret i64 %r
}

define internal i64 @double(i64 %x) {
  %r = shl i64 %x, 1
  ret i64 %r
}

define internal ptr @allocate(i64 %size) {
  %new = load ptr, ptr @cursor
  %end = getelementptr i8, ptr %new, i64 %size
  store ptr %end, ptr @cursor
  ret ptr %new
}

define i64 @run(i64 %n) {
  %a = call ptr @allocate(i64 16)
  store ptr @next, ptr %a
  %b = call ptr @allocate(i64 16)
  store ptr @double, ptr %b
  %x = call i64 @iterate(ptr %a, i64 %n)
  %y = call i64 @iterate(ptr %b, i64 %x)
  ret i64 %y
}
