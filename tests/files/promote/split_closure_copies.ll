; A closure is built from a constant, copied twice and called. Its environment is in another slot.
; options: --passes promote,propagate
; check: define i32 @main
; check-not: alloca
; check: call i64 @add(i64 5, i64 2)
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
%closure = type { ptr, ptr }
@prototype = private constant %closure { ptr @add, ptr null }
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.lifetime.start.p0(i64, ptr)
@format = private constant [5 x i8] c"%ld\0A\00"
declare i32 @printf(ptr, ...)

define void @show(i64 %x) {
  call i32 (ptr, ...) @printf(ptr @format, i64 %x)
  ret void
}

define i64 @add(i64 %a, i64 %b) {
  %sum = add i64 %a, %b
  ret i64 %sum
}

define i32 @main() {
  %env = alloca [16 x i8], align 8
  %first = alloca %closure
  %second = alloca [16 x i8], align 8
  %outer = alloca { i32, %closure }
  call void @llvm.lifetime.start.p0(i64 16, ptr %first)
  %captured = getelementptr i8, ptr %env, i64 8
  store i64 5, ptr %captured
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %first, ptr align 8 @prototype, i64 16, i1 false)
  %first.env = getelementptr %closure, ptr %first, i32 0, i32 1
  store ptr %env, ptr %first.env
  call void @llvm.memcpy.p0.p0.i64(ptr %second, ptr %first, i64 16, i1 false)
  %inner = getelementptr { i32, %closure }, ptr %outer, i32 0, i32 1
  call void @llvm.memcpy.p0.p0.i64(ptr %inner, ptr %second, i64 16, i1 false)
  %code = load ptr, ptr %inner
  %inner.env = getelementptr %closure, ptr %inner, i32 0, i32 1
  %e = load ptr, ptr %inner.env
  %field = getelementptr i64, ptr %e, i64 1
  %n = load i64, ptr %field
  %r = call i64 %code(i64 %n, i64 2)
  call void @show(i64 %r)
  ret i32 0
}
