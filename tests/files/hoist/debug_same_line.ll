; Copies from one line keep it, without a column.
; options: --passes hoist
; check: entry:
; check-next: mul i32 %x, %y, !dbg !DILocation(line: 3, scope: !3)
; check-next: br i1 %c
define void @f(i1 %c, i32 %x, i32 %y) !dbg !3 {
entry:
  br i1 %c, label %left, label %right
left:
  %l = mul i32 %x, %y, !dbg !5
  ret void
right:
  %r = mul i32 %x, %y, !dbg !6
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
!6 = !DILocation(line: 3, column: 9, scope: !3)
