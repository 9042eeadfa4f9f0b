; With typed pointers too, copies from two lines have no line. A debug intrinsic is no write.
; options: --passes hoist
; llvm: 14
; check: entry:
; check-next: [[V:%\w+]] = load i32, i32* %p, align 4, !dbg !DILocation(line: 0, scope: !3)
; check-next: store i32 [[V]], i32* %q
; check: left:
; check-next: @llvm.dbg.value(metadata i32 [[V]],
; check: right:
; check-next: @llvm.dbg.value(metadata i32 [[V]],
declare void @llvm.dbg.value(metadata, metadata, metadata)

define void @f(i1 %c, i32* %p, i32* %q) !dbg !3 {
entry:
  br i1 %c, label %left, label %right
left:
  %l = load i32, i32* %p, align 4, !dbg !5
  call void @llvm.dbg.value(metadata i32 %l, metadata !7, metadata !DIExpression()), !dbg !5
  store i32 %l, i32* %q, align 4, !dbg !5
  ret void
right:
  %r = load i32, i32* %p, align 4, !dbg !6
  call void @llvm.dbg.value(metadata i32 %r, metadata !7, metadata !DIExpression()), !dbg !6
  store i32 %r, i32* %q, align 4, !dbg !6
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
