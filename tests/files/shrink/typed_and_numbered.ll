; LLVM 14 wants numbers without gaps, and the new type wherever the function is named.
; options: --passes shrink
; llvm: 14 22
; check: define internal void @show(i32* %0)
; check: %2 = load i32, i32* %0
; check: phi i32 [ %2, %1 ]
; check: call void @llvm.dbg.value(metadata void (i32*)* @show,
; check: call void @llvm.dbg.value(metadata i8* poison,
; check: call void @show(i32* %1)
; check-next: %2 = call i32 @putchar(i32 10)
declare i32 @putchar(i32)
declare void @llvm.dbg.value(metadata, metadata, metadata)

define internal i32 @show(i8* %0, i32* %1, i64 %2) {
  %4 = load i32, i32* %1
  br label %5
5:
  %6 = phi i32 [ %4, %3 ]
  %7 = call i32 @putchar(i32 %6)
  ret i32 %7
}

define i32 @main() !dbg !3 {
  %1 = alloca i32
  store i32 65, i32* %1
  %2 = bitcast i32* %1 to i8*
  call void @llvm.dbg.value(metadata i32 (i8*, i32*, i64)* @show, metadata !5, metadata !DIExpression()), !dbg !6
  call void @llvm.dbg.value(metadata i8* bitcast (i32 (i8*, i32*, i64)* @show to i8*), metadata !5, metadata !DIExpression()), !dbg !6
  %3 = call i32 @show(i8* %2, i32* %1, i64 4), !dbg !6
  %4 = call i32 @putchar(i32 10)
  ret i32 0
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "main", file: !1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{})
!5 = !DILocalVariable(name: "f", scope: !3, type: !7)
!6 = !DILocation(line: 1, scope: !3)
!7 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: null, size: 64)
