; Under this flag a symbol that is not dso_local may be replaced at load time.
; options: --force
; unchanged
define i32 @hook(i32 %k) {
  ret i32 %k
}

define i32 @main() {
  %r = call i32 @hook(i32 1)
  ret i32 %r
}

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"SemanticInterposition", i32 1}
