; The clone loses its parameter, so a debugger that called it as `apply` would get a wrong result.
; check: define internal void @apply.spec.{{\d+}}() !dbg [[CLONE:!\d+]]
; check: [[CLONE]] = distinct !DISubprogram(name: "apply", {{.*}}cc: DW_CC_nocall, types: !4)
; count: 1 DW_CC_nocall
declare void @a()

define void @apply(ptr %f) !dbg !2 {
  call void %f(), !dbg !5
  ret void
}

define void @main() {
  call void @apply(ptr @a)
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!6}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = distinct !DISubprogram(name: "apply", file: !1, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!3 = !DISubroutineType(types: !4)
!4 = !{null}
!5 = !DILocation(line: 1, scope: !2)
!6 = !{i32 2, !"Debug Info Version", i32 3}
