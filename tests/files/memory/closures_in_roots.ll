; Each closure is read back from a root of the collector.
; check-not: call i64 %
; count: 1 call i64 @next(
; count: 1 call i64 @double(
; clones: 2
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
declare noalias ptr @malloc(i64)
declare void @llvm.gcroot(ptr, ptr)
declare void @elsewhere()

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

define i64 @rooted(i64 %n) gc "shadow-stack" {
  %root = alloca ptr
  call void @llvm.gcroot(ptr %root, ptr null)
  %a = call ptr @malloc(i64 8)
  store ptr @next, ptr %a
  store ptr %a, ptr %root
  call void @elsewhere()
  %moved = load ptr, ptr %root
  %x = call i64 @iterate(ptr %moved, i64 %n)
  ret i64 %x
}

define i64 @again(i64 %n) gc "shadow-stack" {
  %frame = alloca ptr
  call void @llvm.gcroot(ptr %frame, ptr null)
  %b = call ptr @malloc(i64 8)
  store ptr @double, ptr %b
  store ptr %b, ptr %frame
  call void @elsewhere()
  %held = load ptr, ptr %frame
  %x = call i64 @iterate(ptr %held, i64 %n)
  ret i64 %x
}
