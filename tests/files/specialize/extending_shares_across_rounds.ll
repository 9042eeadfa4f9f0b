; The call in the clone of @outer comes to have main's signature a round later, and shares its clone.
; options: --passes promote,propagate,specialize --force
; count: 1 define internal void @outer.spec.
; count: 1 call void @sink(i32 1, i32 2)
; check: call void [[BOTH:@inner\.spec\.\d+]](i32 1, i32 2)
; check: define void @main(
; check: call void [[BOTH]](i32 1, i32 2)
declare void @sink(i32, i32)

define void @inner(i32 %a, i32 %b) {
  call void @sink(i32 %a, i32 %b)
  ret void
}

define void @outer(i32 %b) {
  call void @inner(i32 1, i32 %b)
  ret void
}

define void @main() {
  call void @outer(i32 2)
  call void @inner(i32 1, i32 2)
  ret void
}
