; One use of most of the grammar. The parser's unit tests also damage this file at random.
; command: fmt
; llvm: 22 23
; check: declare !note !0 extern_weak cc 10 noundef i32 @sink(ptr nonnull align 8 byval(%pair), ...) #0
; check: %3 = fneg fast float %0
; check: %l = load atomic volatile i32, ptr %q syncscope("singlethread") acquire, align 4
; check: %k = call i64 @llvm.read_register.i64(metadata !{!"rsp"})
; check: musttail call void (ptr, ...) @memory(ptr %p, ...)
; check: "1st.try":
; check: %switch = catchswitch within none [label %handler] unwind label %cleanup
source_filename = "everything"
target datalayout = "e-p:64:64-i64:64"
module asm "nop"

%pair = type { i32, ptr }
%packed = type <{ i8, i32 }>
%hidden = type opaque
%word = type i64

$group = comdat any

@0 = private unnamed_addr constant [3 x i8] c"a;\00", align 1
@table = internal global [2 x %pair] [%pair { i32 1, ptr @0 }, %pair zeroinitializer], section ".t", !note !0
@"odd name" = weak_odr hidden thread_local(initialexec) global %packed <{ i8 -1, i32 u0xFF }>, comdat($group)
@far = external addrspace(1) externally_initialized global %hidden, code_model "large", no_sanitize_address
@lanes = global <2 x double> <double 1.5, double 0x7FF8000000000000> #1
@ones = global <4 x i8> splat (i8 1)
@distance = global %word sub (i64 ptrtoint (ptr @table to i64), i64 ptrtoint (ptr @0 to i64))
@field = global ptr getelementptr inbounds inrange(-8, 8) ([2 x %pair], ptr @table, i64 0, i64 1, i32 1)
@signed = global ptr ptrauth (ptr @0, i32 2, i64 7)
@label = global ptr blockaddress(@control, %done)
@near = global { ptr, ptr } { ptr dso_local_equivalent @sink, ptr no_cfi @sink }
@other = alias i8, getelementptr (i8, ptr @table, i64 4)
@picked = ifunc void (), ptr @resolver

declare !note !0 extern_weak cc 10 noundef i32 @sink(ptr nonnull align 8 byval(%pair), ...) #0
declare i32 @personality(...)
declare void @handle(target("spirv.Image", void, 1, 0), <vscale x 2 x i1>, x86_fp80)

define internal ptr @resolver() prefix i8 1 {
  ret ptr null
}

define fastcc range(i32 0, 9) i32 @arithmetic(i32 %a, float, <2 x i8> %v) local_unnamed_addr #0 align 16 gc "shadow-stack" !dbg !4 {
  %2 = add nuw nsw i32 %a, 1, !dbg !6
    #dbg_value(!DIArgList(i32 %2, i32 %a), !5, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus), !6)
  fneg fast float %0
  %c = fcmp nnan olt float %3, 2.0
  %s = select i1 %c, i32 %2, i32 poison
  %z = zext nneg i32 %s to i64
  %e = extractelement <2 x i8> %v, i64 %z
  %i = insertelement <2 x i8> undef, i8 %e, i32 0
  %w = shufflevector <2 x i8> %i, <2 x i8> %v, <3 x i32> <i32 0, i32 3, i32 poison>
  %m = icmp samesign ult <3 x i8> %w, zeroinitializer
  %p = insertvalue %pair undef, i32 %s, 0
  %x = extractvalue %pair %p, 0, !note !{}
  %f = freeze i32 %x
  ret i32 %f
}

define void @memory(ptr %p, ...) {
entry:
  %slot = alloca %pair, i32 2, align 8
  %q = getelementptr nuw %pair, ptr %slot, i64 1, i32 0
  %l = load atomic volatile i32, ptr %q syncscope("singlethread") acquire, align 4
  store i32 %l, ptr %p, align 4, !note !0
  %x = cmpxchg weak ptr %p, i32 0, i32 1 acq_rel monotonic, align 4
  %r = atomicrmw volatile umax ptr %p, i32 2 seq_cst
  fence release
  %n = va_arg ptr %p, i32
  %o = call i32 asm sideeffect "mov $1, $0", "=r,r"(i32 %n) nounwind [ "deopt"(i32 %r, ptr null) ]
  %k = call i64 @llvm.read_register.i64(metadata !{!"rsp"})
  musttail call void (ptr, ...) @memory(ptr %p, ...)
  ret void
}

define i32 @control(i32 %n, ptr %where) personality ptr @personality {
  switch i32 %n, label %loop [ i32 0, label %"1st.try"  i32 1, label %jump ]
loop:
  %i = phi i32 [ 0, %0 ], [ %next, %loop ]
  %next = add i32 %i, 1
  br i1 true, label %loop, label %done
jump:
  callbr void asm "", "!i"() to label %indirect [label %done]
indirect:
  indirectbr ptr %where, [label %done]
1st.try:
  invoke void %where() to label %done unwind label %pad
pad:
  %caught = landingpad %pair cleanup catch ptr null filter [1 x ptr] [ptr @0]
  resume %pair %caught
done:
  ret i32 0
  unreachable
  uselistorder ptr %where, { 1, 0 }
}

define void @funclets(ptr %f) personality ptr @personality {
  invoke void %f() to label %exit unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %handler] unwind label %cleanup
handler:
  %catch = catchpad within %switch [ptr null, i32 64]
  catchret from %catch to label %exit
cleanup:
  %clean = cleanuppad within none []
  cleanupret from %clean unwind to caller
exit:
  ret void
}

attributes #0 = { nounwind memory(argmem: read) alignstack=8 "key"="value" }
attributes #1 = { "bss-section"="b" }

!llvm.module.flags = !{!1}
!llvm.dbg.cu = !{!2}

!0 = !{ptr @table, !"text; with @ and }"} /* a comment */
!1 = !{i32 2, !"Debug Info Version", i32 3}
!2 = distinct !DICompileUnit(language: DW_LANG_C99, file: !3, emissionKind: FullDebug)
!3 = !DIFile(filename: "a.c", directory: "/")
!4 = distinct !DISubprogram(name: "arithmetic", file: !3, type: !DISubroutineType(types: !{}), unit: !2, spFlags: DISPFlagDefinition | DISPFlagOptimized)
!5 = !DILocalVariable(name: "v", scope: !4)
!6 = !DILocation(line: 1, scope: !4)
