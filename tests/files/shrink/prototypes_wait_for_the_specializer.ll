; The report numbers parameters as the input does, so they stay until the last pass that reports one.
; options: --passes shrink,propagate
; check: define internal void @f(i32 %unused)
define internal void @f(i32 %unused) { ret void }
define void @caller(i32 %x) {
  call void @f(i32 %x)
  ret void
}
