; A call with a ptrauth bundle must stay indirect.
; options: --passes promote,propagate,specialize --force
; count: 2 call void %f()
declare void @g()

define void @apply(ptr %f) {
  call void %f() [ "ptrauth"(i32 0, i64 0) ]
  ret void
}

define void @main() {
  call void @apply(ptr @g)
  ret void
}
