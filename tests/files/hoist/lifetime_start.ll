; The slot is dead until each arm starts its lifetime.
; options: --passes hoist
; unchanged
declare void @llvm.lifetime.start.p0(ptr) nounwind willreturn memory(argmem: readwrite)

define void @load(i1 %c, i32 %x, i32 %y) {
entry:
  %slot = alloca i32
  br i1 %c, label %left, label %right
left:
  call void @llvm.lifetime.start.p0(ptr %slot)
  %l = load i32, ptr %slot
  ret void
right:
  call void @llvm.lifetime.start.p0(ptr %slot)
  %r = load i32, ptr %slot
  ret void
}

define void @store(i1 %c, i32 %x, i32 %y) {
entry:
  %slot = alloca i32
  br i1 %c, label %left, label %right
left:
  call void @llvm.lifetime.start.p0(ptr %slot)
  store i32 1, ptr %slot
  ret void
right:
  call void @llvm.lifetime.start.p0(ptr %slot)
  store i32 1, ptr %slot
  ret void
}
