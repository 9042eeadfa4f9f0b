; With room for one clone, the call in the loop gets it.
; options: --passes promote,propagate,specialize --max-clones 1
; clones: 1
; check: call void @apply(ptr @cold)
; check: call void @apply.spec.{{\d+}}(ptr @hot)
declare void @cold()
declare i1 @more()
declare void @hot()

define internal void @apply(ptr %f) {
  call void %f()
  ret void
}

define void @main() {
entry:
  call void @apply(ptr @cold)
  call void @apply(ptr @cold)
  br label %loop
loop:
  call void @apply(ptr @hot)
  %more = call i1 @more()
  br i1 %more, label %loop, label %done
done:
  ret void
}
