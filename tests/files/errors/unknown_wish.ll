; llvm: 14 22
; error: 3:1 `@f` has the attribute `"fnspec"="sometimes"`
define void @f() "fnspec"="sometimes" {
  ret void
}
