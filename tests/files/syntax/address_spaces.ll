; Functions and calls default to the program's address space, and an alias takes its target's.
; command: fmt
; llvm: 22
; check: %slot = alloca i8, addrspace(5)
; check: store ptr addrspace(2) @f, ptr addrspace(5) %slot
; check: store i8 0, ptr addrspace(1) @early
; check: store i8 0, ptr addrspace(3) @moved
target datalayout = "P2-A5-G1-p3(shared):32:32"

@early = alias i8, getelementptr (i8, ptr addrspace("G") @late, i32 1)
@moved = alias i8, addrspacecast (ptr addrspace(1) @late to ptr addrspace(3))
@late = addrspace("G") global i16 0

define void @f() {
  %slot = alloca i8, addrspace("A")
  store ptr addrspace("P") @f, ptr addrspace(5) %slot
  store i8 0, ptr addrspace(1) @early
  store i8 0, ptr addrspace("shared") @moved
  call void @f()
  ret void
}
