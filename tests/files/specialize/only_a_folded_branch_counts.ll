; A constant for %mask settles the branch only when it is zero.
; options: --passes promote,propagate,specialize
; clones: 1
; check: call void @masked(i1 true, i1 %x)
; check: call void @masked.spec.{{\d+}}(i1 false, i1 %x)
define void @masked(i1 %mask, i1 %x) {
  %both = and i1 %mask, %x
  br i1 %both, label %stop, label %go
stop:
  unreachable
go:
  ret void
}

define void @main(i1 %x) {
  call void @masked(i1 true, i1 %x)
  call void @masked(i1 false, i1 %x)
  ret void
}
