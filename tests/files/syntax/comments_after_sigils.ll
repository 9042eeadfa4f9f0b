; `!` and the `#` of a record are tokens of their own, so a comment may follow. The clone needs its own
; scopes all the same, and the slot's variable keeps its value.
; options: --force
; llvm: 22
; check: define internal i32 @f.spec.
; check-next: dbg_value(i32 7,
; count: 2 distinct !DISubprogram
define i32 @f(i32 %k, i32 %x) !dbg ! ; the subprogram
    3 {
  %slot = alloca i32
  # /* a record */ dbg_declare(ptr %slot, ! /* 9 */ 4, !DIExpression(/* none */), ! u0x5)
  store i32 %k, ptr %slot
  %divisor = load i32, ptr %slot
  %r = sdiv i32 %x, %divisor, !dbg !/**/5
  ret i32 %r
}

define i32 @user(i32 %x) {
  %r = call i32 @f(i32 7, i32 %x)
  ret i32 %r
}

!llvm.module.flags = !{!0}
!llvm.dbg.cu = ! /* a tuple */ {!2}
!0 = !{i32 2, ! /* a string */ "Debug Info Version", i32 3}
!1 = !DIFile(filename: "f.c", directory: "")
!2 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
! /* a definition */ 3 = distinct !DISubprogram(name: "f", type: !DISubroutineType(types: !{}), unit: !2)
!4 = !DILocalVariable(name: "k", scope: !; !1
    3)
!5 = !DILocation(line: 1, scope: !/* !1 */3)
