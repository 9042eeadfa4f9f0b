; Cases are compared by value, however they are written.
; error: 4 has two cases for `3`
define void @f(i32 %x) {
  switch i32 %x, label %end [ i32 3, label %end  i32 add (i32 1, i32 2), label %end ]
end:
  ret void
}
