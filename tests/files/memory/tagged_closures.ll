; A tag is set, checked and removed, on an object from `malloc` and on a static one.
; count: 0 call void @abort
; count: 0 call i64 %
; count: 1 call i64 @next(
; count: 1 call i64 @double(
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
declare noalias ptr @malloc(i64)
@static = internal constant ptr @double, align 8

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

define internal i64 @apply(i64 %word, i64 %n) noinline {
entry:
  %tag = and i64 %word, 7
  %is.closure = icmp eq i64 %tag, 6
  br i1 %is.closure, label %call, label %fail
call:
  %address = and i64 %word, -8
  %closure = inttoptr i64 %address to ptr
  %r = call i64 @iterate(ptr %closure, i64 %n)
  ret i64 %r
fail:
  call void @abort()
  unreachable
}

define i64 @run(i64 %n) {
  %a = call ptr @malloc(i64 8)
  store ptr @next, ptr %a
  %address = ptrtoint ptr %a to i64
  %word = or i64 %address, 6
  %x = call i64 @apply(i64 %word, i64 %n)
  %static = xor i64 ptrtoint (ptr @static to i64), 6
  %y = call i64 @apply(i64 %static, i64 %x)
  ret i64 %y
}

declare void @abort()
