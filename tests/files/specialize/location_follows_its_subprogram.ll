; The location is the clone's own only because it names the subprogram.
; check: define internal void @apply.spec.{{.*}} !dbg [[OWN:!\d+]]
; check-next: call void @g(), !dbg [[PLACE:!\d+]]
; check: [[PLACE]] = !DILocation(line: 7, scope: [[OWN]])
declare void @g()

define void @apply(ptr %f) !dbg !3 {
  call void %f(), !dbg !4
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
!4 = !DILocation(line: 7, scope: !3)
!5 = !DISubroutineType(types: !{null})
