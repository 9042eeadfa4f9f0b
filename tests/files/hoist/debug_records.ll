; Copies from two lines have no line. The records stay in their arms, and name the kept copy.
; options: --passes hoist
; llvm: 22
; check: entry:
; check-next: [[V:%\w+]] = mul i32 %x, %y, !dbg !DILocation(line: 0, scope: !3)
; check: left:
; check-next: #dbg_value(i32 [[V]],
; check: right:
; check-next: #dbg_value(i32 [[V]],
define void @f(i1 %c, i32 %x, i32 %y) !dbg !3 {
entry:
  br i1 %c, label %left, label %right
left:
  %l = mul i32 %x, %y, !dbg !5
  #dbg_value(i32 %l, !7, !DIExpression(), !5)
  ret void
right:
  %r = mul i32 %x, %y, !dbg !6
  #dbg_value(i32 %r, !7, !DIExpression(), !6)
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "f.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, line: 1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{})
!5 = !DILocation(line: 3, column: 5, scope: !3)
!6 = !DILocation(line: 4, column: 9, scope: !3)
!7 = !DILocalVariable(name: "v", scope: !3, file: !1, line: 2, type: !8)
!8 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
