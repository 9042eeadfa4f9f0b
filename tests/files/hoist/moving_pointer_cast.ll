; A collector may move the object during the call, so its address is taken afterwards.
; options: --passes hoist
; unchanged
target datalayout = "e-p:64:64-ni:1"

declare void @collect()

define i64 @address(ptr addrspace(1) %p, i1 %c) {
  br i1 %c, label %left, label %right
left:
  call void @collect()
  %a = ptrtoint ptr addrspace(1) %p to i64
  ret i64 %a
right:
  call void @collect()
  %b = ptrtoint ptr addrspace(1) %p to i64
  ret i64 %b
}
