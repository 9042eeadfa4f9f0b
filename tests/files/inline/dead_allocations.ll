; Once its constructor is inlined, an object that is written twice leaves the heap. One that is printed stays.
; options: --passes inline
; check: define i32 @main(
; check-not: @calloc
; check: call ptr @malloc(i64 2)
; check: call i32 @puts(
; check-not: @calloc
declare ptr @calloc(i64, i64)
declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @puts(ptr)
declare void @abort()

define internal ptr @new_counter(i32 %start) {
  %counter = call ptr @calloc(i64 2, i64 4)
  %has.failed = icmp eq ptr %counter, null
  br i1 %has.failed, label %failed, label %done
failed:
  call void @abort()
  unreachable
done:
  store i32 %start, ptr %counter
  ret ptr %counter
}

define i32 @main(i32 %argc) {
  %counter = call ptr @new_counter(i32 %argc)
  %second = getelementptr i32, ptr %counter, i64 1
  %zero = load i32, ptr %second
  %old = load i32, ptr %counter
  %new = add i32 %old, 6
  store i32 %new, ptr %counter
  %text = call ptr @malloc(i64 2)
  store i16 65, ptr %text
  call i32 @puts(ptr %text)
  %count = load i32, ptr %counter
  call void @free(ptr %counter)
  %r = add i32 %count, %zero
  ret i32 %r
}
