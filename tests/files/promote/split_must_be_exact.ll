; Each slot here would lose something as scalars: the bytes beside poison, a pointer's provenance,
; a lane, or an access that must happen.
; options: --passes promote
; unchanged
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
@format = private constant [5 x i8] c"%ld\0A\00"
declare i32 @printf(ptr, ...)

define void @show(i64 %x) {
  call i32 (ptr, ...) @printf(ptr @format, i64 %x)
  ret void
}

define i64 @passes_through(ptr %to, ptr %from) {
  %s = alloca { i64, ptr }
  call void @llvm.memcpy.p0.p0.i64(ptr %s, ptr %from, i64 16, i1 false)
  %x = load i64, ptr %s
  store i64 %x, ptr %s
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %s, i64 16, i1 false)
  ret i64 0
}

define i64 @pointer_as_integer(ptr %p) {
  %s = alloca [8 x i8], align 8
  store ptr %p, ptr %s
  %x = load i64, ptr %s
  ret i64 %x
}

define i64 @beside_a_poison_lane() {
  %s = alloca [2 x i64], align 16
  store <2 x i64> <i64 3, i64 poison>, ptr %s
  %x = load i64, ptr %s
  ret i64 %x
}

define i64 @copied_volatile(ptr %from) {
  %s = alloca [2 x i64]
  call void @llvm.memcpy.p0.p0.i64(ptr %s, ptr %from, i64 16, i1 true)
  %x = load i64, ptr %s
  ret i64 %x
}

define i64 @indexed(i64 %i) {
  %s = alloca [2 x i64]
  store i64 4, ptr %s
  %element = getelementptr i64, ptr %s, i64 %i
  %x = load i64, ptr %element
  ret i64 %x
}

define i32 @main() {
  %x = call i64 @beside_a_poison_lane()
  call void @show(i64 %x)
  %y = call i64 @indexed(i64 0)
  call void @show(i64 %y)
  ret i32 0
}
