; Every kind of instruction is printed as LLVM prints it.
; command: fmt
; llvm: 22 23
; check: %0 = add nuw nsw i32 %x, -1
; check-next: %1 = fmul fast float %f, 0x3FB99999A0000000
; check-next: %2 = fcmp nnan nsz olt float %1, 1.500000e+00
; check-next: %3 = icmp samesign ult i32 %0, 7
; check-next: %4 = getelementptr inbounds nuw %"a pair", ptr %p, i64 0, i32 1
; check-next: %5 = alloca i8, i32 %x, align 16, addrspace(5)
; check-next: %6 = load atomic volatile i32, ptr %p syncscope("agent") acquire, align 4
; check-next: %7 = cmpxchg weak volatile ptr %p, i32 %x, i32 0 seq_cst monotonic, align 4
; check-next: %8 = extractvalue { i32, i1 } %7, 1
; check-next: %9 = atomicrmw volatile umax ptr %p, i32 1 release, align 4
; check-next: fence syncscope("singlethread") acq_rel
; check: call void asm sideeffect "nop\0A", "~{memory}"() [ "a"(i32 1, i32 %x), "b"() ]
; check: i32 1, label %"1st"
; check: "1st":
; check: to label %done unwind label %pad
; check: landingpad { ptr, i32 }
; check-next: cleanup
; check-next: catch ptr null
; check-next: filter [0 x ptr] zeroinitializer
%"a pair" = type { i8, i32 }

declare void @g(i32, ...)
declare i32 @personality(...)

define void @f(i32 %x, float %f, ptr %p) personality ptr @personality {
entry:
  add nsw nuw i32 %x, 4294967295
  fmul reassoc nnan ninf nsz arcp contract afn float %f, 0x3FB99999A0000000
  fcmp nsz nnan olt float %1, 1.5
  icmp samesign ult i32 %0, 7
  getelementptr nuw inbounds %"a pair", ptr %p, i64 0, i32 1
  alloca i8, i32 %x, align 16, addrspace(5)
  load atomic volatile i32, ptr %p syncscope("agent") acquire, align 4
  cmpxchg weak volatile ptr %p, i32 %x, i32 0 seq_cst monotonic, align 4
  extractvalue { i32, i1 } %7, 1
  atomicrmw volatile umax ptr %p, i32 1 release, align 4
  fence syncscope("singlethread") acq_rel
  %v = shufflevector <2 x i8> <i8 1, i8 2>, <2 x i8> splat (i8 3), <2 x i32> <i32 0, i32 poison>
  %next = va_arg ptr %p, i128
  call void asm sideeffect "nop\0a", "~{memory}"() ["a"(i32 1, i32 %x), "b"()]
  switch i32 %x, label %done [ i32 1, label %"1st" ]
1st:
  invoke void (i32, ...) @g(i32 noundef 1, i128 -170141183460469231731687303715884105728) to label %done unwind label %pad
pad:
  %e = landingpad { ptr, i32 } cleanup catch ptr null filter [0 x ptr] zeroinitializer
  resume { ptr, i32 } %e
done:
  ret void
}
