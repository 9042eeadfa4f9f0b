; A phi goes before a pad and its record after. A catchswitch leaves no room for a record.
; options: --passes promote
; check: phi i32 [ 1, %entry ], [ 2, %second ]
; check-next: catchswitch
; check: %slot = phi i32 [ 3, %third ]
; check-next: cleanuppad
; check-next: #dbg_value(i32 %slot, !5,
declare void @g(i32)
declare i32 @__CxxFrameHandler3(...)

define void @f() personality ptr @__CxxFrameHandler3 !dbg !3 {
entry:
  %slot = alloca i32
    #dbg_declare(ptr %slot, !5, !DIExpression(), !7)
  store i32 1, ptr %slot
  invoke void @g(i32 0) to label %second unwind label %dispatch
second:
  store i32 2, ptr %slot
  invoke void @g(i32 0) to label %third unwind label %dispatch
third:
  store i32 3, ptr %slot
  invoke void @g(i32 0) to label %done unwind label %cleanup
dispatch:
  %switch = catchswitch within none [label %catch] unwind label %cleanup
catch:
  %caught = catchpad within %switch [ptr null, i32 64, ptr null]
  catchret from %caught to label %done
cleanup:
  %pad = cleanuppad within none []
  %v = load i32, ptr %slot
  call void @g(i32 %v) [ "funclet"(token %pad) ]
  cleanupret from %pad unwind to caller
done:
  ret void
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
