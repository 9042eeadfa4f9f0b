; The array is gone before the recursive call. With a fixed length, LLVM would keep it in every frame.
; options: --force
; clones: 1
; check: alloca i8, i32 16
; check: call void @f(i32 30000)
declare void @use(ptr)
declare ptr @llvm.stacksave.p0()
declare void @llvm.stackrestore.p0(ptr)

define void @f(i32 %length) {
  %top = call ptr @llvm.stacksave.p0()
  %array = alloca i8, i32 %length
  call void @use(ptr %array)
  call void @llvm.stackrestore.p0(ptr %top)
  call void @f(i32 %length)
  call void @use(ptr null)
  ret void
}

define void @user() {
  call void @f(i32 16)
  call void @f(i32 30000)
  ret void
}
