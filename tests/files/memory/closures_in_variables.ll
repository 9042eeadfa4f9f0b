; Each closure is made once, may be null, and is kept in a variable. Its other field is written all the time.
; check-not: call i64 %
; count: 1 call i64 @next(
; count: 1 call i64 @double(
; clones: 2
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
declare noalias ptr @malloc(i64)
@first = internal global ptr null
@second = internal global ptr null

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

define internal ptr @make(ptr %code) {
entry:
  %new = call ptr @malloc(i64 16)
  %failed = icmp eq ptr %new, null
  br i1 %failed, label %done, label %fill
fill:
  store ptr %code, ptr %new
  br label %done
done:
  %result = phi ptr [ null, %entry ], [ %new, %fill ]
  ret ptr %result
}

define void @start() {
  %a = call ptr @make(ptr @next)
  store ptr %a, ptr @first
  %b = call ptr @make(ptr @double)
  store ptr %b, ptr @second
  ret void
}

define i64 @run(i64 %n) {
  %a = load ptr, ptr @first
  %count = getelementptr i64, ptr %a, i64 1
  store i64 %n, ptr %count
  %x = call i64 @iterate(ptr %a, i64 %n)
  %b = load ptr, ptr @second
  %y = call i64 @iterate(ptr %b, i64 %x)
  ret i64 %y
}
