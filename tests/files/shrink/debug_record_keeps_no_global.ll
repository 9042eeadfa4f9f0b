; Once the argument goes, only debug records name @unused, and @callee has not escaped through one.
; options: --passes shrink
; options:
; llvm: 22
; check-not: @unused
; check: define internal void @callee()
; check: #dbg_value(ptr poison,
; check-next: #dbg_value(i64 poison,
; check-next: #dbg_value(i64 ptrtoint (ptr @callee to i64),
define internal void @unused() { ret void }
define internal void @callee(ptr %f) { ret void }

define void @caller() !dbg !3 {
    #dbg_value(ptr @unused, !5, !DIExpression(), !6)
    #dbg_value(i64 ptrtoint (ptr @unused to i64), !5, !DIExpression(), !6)
    #dbg_value(i64 ptrtoint (ptr @callee to i64), !5, !DIExpression(), !6)
  call void @callee(ptr @unused), !dbg !6
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "caller", file: !1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{})
!5 = !DILocalVariable(name: "f", scope: !3, type: !7)
!6 = !DILocation(line: 1, scope: !3)
!7 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: null, size: 64)
