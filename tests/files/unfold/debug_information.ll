; An inlined instruction takes the place of the call, in the scope of the copy. Variables are not described.
; options: --force
; llvm: 22
; check: define internal i32 @run.spec.
; check-not: #dbg_value
; check: add i32 %x, 7, !dbg
; check-not: #dbg_value
; check: ret i32
; count: 1 !DILocation(line: 20
@code = internal constant [6 x i8] c"\01\02\01\02\02\00"

define internal i32 @helper(ptr %p, i32 %x) !dbg !7 {
  store i32 %x, ptr %p, !dbg !8
  %r = add i32 %x, 7, !dbg !8
  ret i32 %r
}

define i32 @run(ptr %code, i32 %x) !dbg !4 {
entry:
  %slot = alloca [2 x i32]
  br label %loop
loop:
  %pc = phi i64 [ 0, %entry ], [ %next, %first ], [ %next, %second ]
  %acc = phi i32 [ %x, %entry ], [ %a, %first ], [ %b, %second ]
  %next = add i64 %pc, 1
  %at = getelementptr i8, ptr %code, i64 %pc
  %op = load i8, ptr %at
  switch i8 %op, label %done [ i8 1, label %first i8 2, label %second ]
first:
    #dbg_value(i32 %acc, !6, !DIExpression(), !5)
  %a = call i32 @helper(ptr %slot, i32 %acc), !dbg !5
  br label %loop
second:
  %b = mul i32 %acc, 3
  br label %loop
done:
  ret i32 %acc
}

define i32 @user(i32 %x) {
  %r = call i32 @run(ptr @code, i32 %x)
  ret i32 %r
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!1}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !2, emissionKind: FullDebug)
!1 = !{i32 2, !"Debug Info Version", i32 3}
!2 = !DIFile(filename: "run.c", directory: "/")
!3 = !DISubroutineType(types: !{})
!4 = distinct !DISubprogram(name: "run", file: !2, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!5 = !DILocation(line: 10, scope: !4)
!6 = !DILocalVariable(name: "acc", scope: !4)
!7 = distinct !DISubprogram(name: "helper", file: !2, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!8 = !DILocation(line: 20, scope: !7)
