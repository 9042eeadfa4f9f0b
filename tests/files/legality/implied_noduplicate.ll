; Both intrinsics are `noduplicate`, though one declaration does not say so and the other is missing.
; options: --force
; clones: 0
declare void @a()
declare void @llvm.set.loop.iterations.i32(i32)

define void @declared(ptr %f) {
  call void @llvm.set.loop.iterations.i32(i32 8)
  call void %f()
  ret void
}

define void @undeclared(ptr %f) {
  %n = call i32 @llvm.start.loop.iterations.i32(i32 8)
  call void %f()
  ret void
}

define void @main() {
  call void @declared(ptr @a)
  call void @undeclared(ptr @a)
  ret void
}
