; `--allocator` promises a new object, and not that its call or its stores may go.
; options: --passes shrink --allocator allocate
; unchanged
declare ptr @allocate(i64)

define internal i64 @open(ptr %box) {
  %n = load i64, ptr %box
  ret i64 %n
}

define i64 @run(i64 %n) {
  %box = call ptr @allocate(i64 8)
  store i64 %n, ptr %box
  %r = call i64 @open(ptr %box)
  ret i64 %r
}
