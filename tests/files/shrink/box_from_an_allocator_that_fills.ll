; Without `uninitialized`, the program may read what the allocator has put in the box.
; options: --passes shrink
; unchanged
declare noalias ptr @allocate(i64) allockind("alloc") allocsize(0)

define internal i64 @sum(ptr %box) {
  %first = load i64, ptr %box
  %rest = getelementptr i8, ptr %box, i64 8
  %second = load i64, ptr %rest
  %sum = add i64 %first, %second
  ret i64 %sum
}

define i64 @run(i64 %n) {
  %box = call ptr @allocate(i64 16)
  store i64 %n, ptr %box
  %r = call i64 @sum(ptr %box)
  ret i64 %r
}
