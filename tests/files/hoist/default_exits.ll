; A path that exits before its `unreachable` is real, and does not divide.
; options: --passes hoist
; unchanged
declare void @exit(i32) noreturn

define void @f(i32 %x, i32 %y) {
entry:
  switch i32 %y, label %fail [ i32 1, label %a i32 2, label %b ]
a:
  %a.v = udiv i32 %x, %y
  ret void
b:
  %b.v = udiv i32 %x, %y
  ret void
fail:
  call void @exit(i32 1)
  unreachable
}
