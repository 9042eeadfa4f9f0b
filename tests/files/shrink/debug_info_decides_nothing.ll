; Debug records keep no parameter or result, and clones merge although each has its own scopes and loop.
; options: --force
; llvm: 22
; clones: 1
; check: define internal void @repeat.spec.[[DIGITS:\d+]](i32 %n)
; check: #dbg_value(i32 poison,
; check: #dbg_value(!DIArgList(i32 %n, i32 poison),
; check: define void @caller
; check: call void @repeat.spec.[[DIGITS]](i32 %n)
; check-next: #dbg_value(i32 poison,
; check-next: call void @repeat.spec.[[DIGITS]](i32 %n)
declare void @use(i32)

define internal i32 @repeat(i32 %unused, i32 %level, i32 %n) !dbg !3 {
entry:
    #dbg_value(i32 %unused, !5, !DIExpression(), !6)
    #dbg_value(!DIArgList(i32 %n, i32 %unused), !5, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_stack_value), !6)
    #dbg_value(i32 %level, !5, !DIExpression(), !6)
  %loud = icmp sgt i32 %level, 0
  %step = select i1 %loud, i32 2, i32 1
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @use(i32 %i), !dbg !6
  %next = add i32 %i, %step
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %end, !llvm.loop !11
end:
  ret i32 %next
}

define void @caller(i32 %x, i32 %n) !dbg !8 {
  %r = call i32 @repeat(i32 %x, i32 1, i32 %n), !dbg !10
    #dbg_value(i32 %r, !9, !DIExpression(), !10)
  call i32 @repeat(i32 %x, i32 2, i32 %n), !dbg !10
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "repeat", file: !1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{})
!5 = !DILocalVariable(name: "unused", arg: 1, scope: !3, type: !7)
!6 = !DILocation(line: 1, scope: !3)
!7 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!8 = distinct !DISubprogram(name: "caller", file: !1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!9 = !DILocalVariable(name: "r", scope: !8, type: !7)
!10 = !DILocation(line: 2, scope: !8)
!11 = distinct !{!11, !6, !12}
!12 = !{!"llvm.loop.mustprogress"}
