; Each call passes an environment that its target does not declare.
; count: 0 call i64 %
; clones: 2
define internal i64 @iterate(ptr %closure, i64 %limit) noinline {
entry:
  br label %loop
loop:
  %x = phi i64 [ 1, %entry ], [ %y, %loop ]
  %code = load ptr, ptr %closure
  %y = call i64 %code(i64 %x, ptr null)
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

define i64 @run(i64 %n) {
  %closure = alloca ptr
  store ptr @next, ptr %closure
  %x = call i64 @iterate(ptr %closure, i64 %n)
  store ptr @double, ptr %closure
  %y = call i64 @iterate(ptr %closure, i64 %x)
  ret i64 %y
}
