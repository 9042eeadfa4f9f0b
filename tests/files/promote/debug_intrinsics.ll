; Each variable of a slot gets a value after each store and phi, in the form that the input uses.
; An expression that computes an address says nothing of a value, so its record goes.
; options: --passes promote
; llvm: 14 22
; count: 0 call void @llvm.dbg.declare
; count: 6 call void @llvm.dbg.value
; check: declare void @llvm.dbg.value(metadata, metadata, metadata)
; check: (metadata i32 %x, metadata !5, metadata !DIExpression()), !dbg !7
; check-next: (metadata i32 %x, metadata !6,
; check: %slot = phi i32
; check-next: (metadata i32 %slot, metadata !5,
; check-next: (metadata i32 %slot, metadata !6,
declare void @llvm.dbg.declare(metadata, metadata, metadata)

define i32 @f(i1 %c, i32 %x) !dbg !3 {
entry:
  %slot = alloca i32
  call void @llvm.dbg.declare(metadata i32* %slot, metadata !5, metadata !DIExpression()), !dbg !7
  call void @llvm.dbg.declare(metadata i32* %slot, metadata !6, metadata !DIExpression()), !dbg !7
  call void @llvm.dbg.declare(metadata i32* %slot, metadata !6, metadata !DIExpression(DW_OP_plus_uconst, 2)), !dbg !7
  store i32 %x, i32* %slot
  br i1 %c, label %set, label %join
set:
  store i32 2, i32* %slot
  br label %join
join:
  %v = load i32, i32* %slot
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
