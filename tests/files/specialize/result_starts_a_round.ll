; The clone of @pick returns a constant through @choose, which makes a signature for @apply.
; options: --passes promote,propagate,specialize --force
; check: define internal i32 [[APPLY:@apply\.spec\.\d+]](
; check: call i32 @left(i32 %x)
; check: define i32 @main(
; check: call i32 [[APPLY]](ptr @left, i32 %x)
declare i32 @left(i32)
declare i32 @right(i32)

define ptr @pick(i1 %which) {
  %f = select i1 %which, ptr @left, ptr @right
  ret ptr %f
}

define ptr @choose() {
  %f = call ptr @pick(i1 true)
  ret ptr %f
}

define i32 @apply(ptr %f, i32 %x) {
  %r = call i32 %f(i32 %x)
  ret i32 %r
}

define i32 @main(i32 %x) {
  %f = call ptr @choose()
  %r = call i32 @apply(ptr %f, i32 %x)
  ret i32 %r
}
