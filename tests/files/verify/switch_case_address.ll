; An address is not known until link time, so it cannot be a case.
; error: 4 must be an integer constant
define void @f(i64 %x) {
  switch i64 %x, label %end [ i64 ptrtoint (ptr @f to i64), label %end ]
end:
  ret void
}
