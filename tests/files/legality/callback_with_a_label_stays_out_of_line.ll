; Once its call is direct, LLVM would inline @labelled, and keep the copy whose address is taken.
; check: define internal i32 @labelled(i32 %x) noinline
; check: call i32 @labelled(
; llvm: 22

@kept = global ptr @labelled

define internal i32 @labelled(i32 %x) {
  call void asm sideeffect "here: nop", ""()
  ret i32 %x
}

define internal i32 @apply(ptr %f, i32 %x) {
  %r = call i32 %f(i32 %x)
  ret i32 %r
}

define i32 @api(i32 %x) {
  %r = call i32 @apply(ptr @labelled, i32 %x)
  ret i32 %r
}
