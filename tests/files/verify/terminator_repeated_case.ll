; Cases are compared as bits.
; error: 5: two cases for `-1`
define void @f(i1 %c, i32 %x, ptr %p) {
entry:
  switch i8 0, label %a [ i8 255, label %a i8 -1, label %a ]
a:
  ret void
}
