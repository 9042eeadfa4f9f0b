; A clone has its own scopes, variables, array lengths, assignment ids and loop ids, and shares the rest.
; Its subprogram does not retain the local type: LLVM 23 wants that in the subprogram that is its scope.
; llvm: 23
; options: --force
; check: define internal void @fill.spec.{{.*}} !dbg !31
; check: alloca i32, !DIAssignID [[ASSIGN:!\d+]]
; check: call void @use(ptr %slot, i32 3), !dbg !DILocation(line: 4, scope: !31)
; check: br i1 %more, label %loop, label %done, !llvm.loop [[LOOP:!\d+]]
; check: !31 = distinct !DISubprogram(name: "fill", file: !1, type: !DISubroutineType(cc: DW_CC_nocall, types: !{}), unit: !2, retainedNodes: !{[[LEN:!\d+]], [[ARRAY:!\d+]]})
; check: [[ASSIGN]] = distinct !DIAssignID()
; check: = !DILocation(line: 9, scope: !20, inlinedAt: [[SITE:!\d+]])
; check: [[LOOP]] = distinct !{[[LOOP]], !DILocation(line: 3, scope: !31), !30}
; check: [[LEN]] = !DILocalVariable(name: "len", scope: !31, type: !12)
; check: [[ARRAY]] = !DILocalVariable(name: "array", scope: !31, type: [[TYPE:!\d+]])
; check: [[SITE]] = distinct !DILocation(line: 5, scope: !31)
; check: [[TYPE]] = !DICompositeType(tag: DW_TAG_array_type, baseType: !4, elements: !{!DISubrange(count: [[LEN]])})
declare void @use(ptr, i32)
declare i1 @again()

define void @fill(i32 %k) !dbg !10 {
entry:
  %slot = alloca i32, !DIAssignID !16
  br label %loop
loop:
  call void @use(ptr %slot, i32 %k), !dbg !DILocation(line: 4, scope: !10)
  %more = call i1 @again(), !dbg !21
  br i1 %more, label %loop, label %done, !llvm.loop !17
done:
  ret void
}

define void @main() {
  call void @fill(i32 3)
  ret void
}

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!2}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = !DIFile(filename: "fill.c", directory: ".")
!2 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!3 = !DISubroutineType(types: !{})
!4 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!10 = distinct !DISubprogram(name: "fill", file: !1, type: !3, unit: !2, retainedNodes: !11)
!11 = !{!13, !12, !14}
!12 = !DIDerivedType(tag: DW_TAG_typedef, name: "count", scope: !10, baseType: !4)
!13 = !DILocalVariable(name: "len", scope: !10, type: !12)
!14 = !DILocalVariable(name: "array", scope: !10, type: !15)
!15 = !DICompositeType(tag: DW_TAG_array_type, baseType: !4, elements: !{!DISubrange(count: !13)})
!16 = distinct !DIAssignID()
!17 = distinct !{!17, !DILocation(line: 3, scope: !10), !30}
!20 = distinct !DISubprogram(name: "inlined", file: !1, type: !3, unit: !2)
!21 = !DILocation(line: 9, scope: !20, inlinedAt: !22)
!22 = distinct !DILocation(line: 5, scope: !10)
!30 = !{!"llvm.loop.mustprogress"}
