; (1, 2, 3) is over the limit, so it takes the clone for (1, 2, _), not the one for (1, _, _).
; options: --passes promote,propagate,specialize --force --max-clones 2
; clones: 2
; check: define void @main(
; check: call void [[TWO:@f\.spec\.\d+]](i32 1, i32 2, i32 %x)
; check: call void [[TWO]](i32 1, i32 2, i32 3)
; check: call void @f(i32 9, i32 2, i32 3)
declare void @sink(i32, i32, i32)

define void @f(i32 %a, i32 %b, i32 %c) {
  call void @sink(i32 %a, i32 %b, i32 %c)
  ret void
}

define void @main(i32 %x) {
  call void @f(i32 1, i32 %x, i32 %x)
  call void @f(i32 1, i32 %x, i32 %x)
  call void @f(i32 1, i32 2, i32 %x)
  call void @f(i32 1, i32 2, i32 %x)
  call void @f(i32 1, i32 2, i32 3)
  call void @f(i32 9, i32 2, i32 3)
  ret void
}
