; If null is freed, the box lives on, and the store through the pointer in it reaches %x.
; check: ret i32 2
declare ptr @malloc(i64)
declare void @free(ptr)

define i32 @entry(i1 %keep) {
start:
  %x = alloca i32
  %box = call ptr @malloc(i64 8)
  store ptr %x, ptr %box
  br i1 %keep, label %join, label %drop
drop:
  br label %join
join:
  %victim = phi ptr [ null, %start ], [ %box, %drop ]
  call void @free(ptr %victim)
  br i1 %keep, label %use, label %out
use:
  store i32 1, ptr %x
  %p = load ptr, ptr %box
  store i32 2, ptr %p
  %r = load i32, ptr %x
  ret i32 %r
out:
  ret i32 0
}
