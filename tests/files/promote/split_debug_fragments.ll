; Each piece of a split variable is described as a fragment. A variable of another size is dropped.
; options: --passes promote
; check-not: alloca
; check: #dbg_value(i32 %x, !5, !DIExpression(DW_OP_LLVM_fragment, 0, 32),
; check: #dbg_value(i32 7, !5, !DIExpression(DW_OP_LLVM_fragment, 32, 32),
; count: 2 #dbg_
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"

define i32 @f(i32 %x) !dbg !3 {
  %s = alloca { i32, i32 }
    #dbg_declare(ptr %s, !5, !DIExpression(), !8)
    #dbg_declare(ptr %s, !9, !DIExpression(), !8)
  store i32 %x, ptr %s, !dbg !8
  %second = getelementptr i8, ptr %s, i64 4
  store i32 7, ptr %second, !dbg !8
  %y = load i32, ptr %second, !dbg !8
  ret i32 %y
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "pair.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{})
!5 = !DILocalVariable(name: "s", scope: !3, type: !6)
!6 = !DIDerivedType(tag: DW_TAG_typedef, name: "pair", baseType: !7)
!7 = !DICompositeType(tag: DW_TAG_structure_type, size: 64, elements: !{})
!8 = !DILocation(line: 1, scope: !3)
!9 = !DILocalVariable(name: "short", scope: !3, type: !10)
!10 = !DIBasicType(name: "short", size: 16, encoding: DW_ATE_signed)
