; Only an array may be indexed past its end.
; error: 6: index 2 is out of range
define void @f(i1 %c, i32 %x, ptr %p) {
entry:
  %a = getelementptr { i32, [2 x i8] }, ptr %p, i32 0, i32 1, i32 9
  %b = getelementptr { i32, [2 x i8] }, ptr %p, i32 0, i32 2
  ret void
}
