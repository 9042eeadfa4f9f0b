; `!callees` gives the target. The direct copy loses what is about an indirect call, stays in its
; funclet, and gets the location that LLVM wants on a call that it could inline.
; options: --force
; check: icmp eq ptr %f, @listed
; check: call void @listed() [ "funclet"(token %pad) ], !dbg !DILocation(line: 0, scope: !4){{$}}
; check: call void %f() [ "kcfi"(i32 7), "funclet"(token %pad) ], !callees !5
declare i32 @__CxxFrameHandler3(...)
declare void @may_throw()

define void @listed() !dbg !3 {
  ret void
}

define void @caller(ptr %f) personality ptr @__CxxFrameHandler3 !dbg !4 {
entry:
  invoke void @may_throw() to label %done unwind label %cleanup
cleanup:
  %pad = cleanuppad within none []
  call void %f() [ "kcfi"(i32 7), "funclet"(token %pad) ], !callees !5
  cleanupret from %pad unwind to caller
done:
  ret void
}

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C99, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "a.c", directory: "/")
!3 = distinct !DISubprogram(name: "listed", file: !2, type: !6, spFlags: DISPFlagDefinition, unit: !1)
!4 = distinct !DISubprogram(name: "caller", file: !2, type: !6, spFlags: DISPFlagDefinition, unit: !1)
!5 = !{ptr @listed}
!6 = !DISubroutineType(types: !{})
