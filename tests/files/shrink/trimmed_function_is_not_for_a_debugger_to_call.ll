; A debugger that called @second by its source type would pass 1 where it now reads %b.
; options: --passes shrink
; check: define internal i32 @second(i32 %b)
; check: name: "second", type: !DISubroutineType(cc: DW_CC_nocall, types: !4), unit: !1
; check: name: "api", type: !3,
; llvm: 14 22

define internal i32 @second(i32 %a, i32 %b) !dbg !5 {
  ret i32 %b
}

define i32 @api(i32 %a, i32 %b) !dbg !6 {
  %r = call i32 @second(i32 %a, i32 %b), !dbg !7
  ret i32 %r
}

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C99, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "a.c", directory: "/")
!3 = !DISubroutineType(types: !4)
!4 = !{null}
!5 = distinct !DISubprogram(name: "second", type: !3, unit: !1, spFlags: DISPFlagDefinition)
!6 = distinct !DISubprogram(name: "api", type: !3, unit: !1, spFlags: DISPFlagDefinition)
!7 = !DILocation(line: 1, scope: !6)
