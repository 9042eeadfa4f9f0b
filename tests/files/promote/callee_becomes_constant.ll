; A signed call must stay indirect, and a direct one needs a location.
; options: --passes promote
; options:
; check: [[COPY:%\d+]] = bitcast ptr @g to ptr
; check-next: call void [[COPY]]() [ "ptrauth"(i32 0, i64 0) ]
; check-next: call void @g(), !dbg !DILocation(line: 0, scope: !3)
define void @g() !dbg !4 {
  ret void
}

define void @f() !dbg !3 {
  %slot = alloca ptr
  store ptr @g, ptr %slot
  %callee = load ptr, ptr %slot
  call void %callee() [ "ptrauth"(i32 0, i64 0) ]
  call void %callee()
  ret void
}

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!2}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = !DIFile(filename: "f.c", directory: "")
!2 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!3 = distinct !DISubprogram(name: "f", type: !5, unit: !2)
!4 = distinct !DISubprogram(name: "g", type: !5, unit: !2)
!5 = !DISubroutineType(types: !{null})
