; An assignment's record becomes a value, and a store without one gains one.
; A record that shows the slot's address has nothing left to show.
; options: --passes promote
; check: define
; check-next: #dbg_value(i32 1, !5, !DIExpression(), !7)
; check-next: #dbg_value(i32 %x, !5, !DIExpression(), !7)
; check-next: #dbg_value(ptr undef, !6,
; check-next: ret i32 %x
define i32 @f(i32 %x) !dbg !3 {
  %slot = alloca i32, !DIAssignID !8
    #dbg_assign(i1 poison, !5, !DIExpression(), !8, ptr %slot, !DIExpression(), !7)
  store i32 1, ptr %slot, !DIAssignID !9
    #dbg_assign(i32 1, !5, !DIExpression(), !9, ptr %slot, !DIExpression(), !7)
  store i32 %x, ptr %slot
    #dbg_value(ptr %slot, !6, !DIExpression(DW_OP_deref), !7)
  %v = load i32, ptr %slot
  ret i32 %v
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "f.c", directory: ".")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0)
!4 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!5 = !DILocalVariable(name: "a", scope: !3, type: !4)
!6 = !DILocalVariable(name: "b", scope: !3, type: !4)
!7 = !DILocation(line: 1, scope: !3)
!8 = distinct !DIAssignID()
!9 = distinct !DIAssignID()
