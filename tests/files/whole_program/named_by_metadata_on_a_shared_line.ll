; A `;` in a string starts no comment, and `-u` may be joined to its symbol.
; options: --whole-program
; check: @guard = global
; check: define void @wanted()
@guard = global i64 77

define void @wanted() {
  ret void
}

define i32 @main() {
  ret i32 0
}

!llvm.linker.options = !{!1}
!1 = !{!"-uwanted"}
!2 = !{!"a;b"} !llvm.module.flags = !{!0}
!0 = !{i32 1, !"stack-protector-guard-symbol", !"guard"}
