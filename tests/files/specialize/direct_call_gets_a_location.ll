; LLVM drops all debug information if a call that could be inlined has no location.
; check: define internal void @apply.spec.{{.*}} !dbg [[OWN:!\d+]]
; check-next: call void @g(), !dbg !DILocation(line: 0, scope: [[OWN]])
define void @g() !dbg !4 {
  ret void
}

define void @apply(ptr %f) !dbg !3 {
  call void %f()
  ret void
}

define void @main() {
  call void @apply(ptr @g)
  ret void
}

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!2}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = !DIFile(filename: "f.c", directory: "")
!2 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!3 = distinct !DISubprogram(name: "apply", type: !5, unit: !2)
!4 = distinct !DISubprogram(name: "g", type: !5, unit: !2)
!5 = !DISubroutineType(types: !{null})
