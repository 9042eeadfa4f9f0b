; Once the other call has its clone, LLVM would call @forbidden by name, and stop with an error.
; A function that the input does call by name is still reported.
; options: --force
; clones: 1
; check: declare void @forbidden(){{$}}
; check: declare void @reported() "dontcall-warn"="slow"
@hook = global ptr @reported
declare void @forbidden() "dontcall-error"="not here"
declare void @reported() "dontcall-warn"="slow"
declare void @allowed()

define internal void @apply(ptr %f) noinline {
  call void %f()
  ret void
}

define void @user() {
  call void @apply(ptr @forbidden)
  call void @apply(ptr @allowed)
  call void @reported()
  ret void
}
