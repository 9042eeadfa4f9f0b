; %x decides nothing, so calls that differ only in it share a clone.
; clones: 1
declare void @sink(i32)

define void @apply(ptr %f, i32 %x) {
  call void %f(i32 %x)
  ret void
}

define void @main() {
  call void @apply(ptr @sink, i32 1)
  call void @apply(ptr @sink, i32 2)
  ret void
}
