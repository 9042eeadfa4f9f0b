; Both clones bind one constant of the last call. The one for the earlier formal comes first.
; options: --passes promote,propagate,specialize --force --max-clones 2
; check: define void @main(
; check: call void [[FIRST:@f\.spec\.\d+]](i32 7, i32 %x)
; check: call void [[FIRST]](i32 7, i32 2)
declare void @sink(i32, i32)

define void @f(i32 %a, i32 %b) {
  call void @sink(i32 %a, i32 %b)
  ret void
}

define void @main(i32 %x) {
  call void @f(i32 %x, i32 2)
  call void @f(i32 %x, i32 2)
  call void @f(i32 %x, i32 2)
  call void @f(i32 7, i32 %x)
  call void @f(i32 7, i32 %x)
  call void @f(i32 7, i32 2)
  ret void
}
