; options: --always srot
; llvm: 14 22
; error: the module defines no function `srot`; did you mean `sort`?
define void @sort() {
  ret void
}
