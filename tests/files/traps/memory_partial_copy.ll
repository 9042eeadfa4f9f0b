; A copy or a fill may cover a part of a field, have an unknown length, overlap its source, or move a
; pointer in two pieces.
; options:
; options: --whole-program

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

%closure = type { ptr, i64 }
@format = private unnamed_addr constant [6 x i8] c"%lld\0A\00"

declare i32 @printf(ptr, ...)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)

define internal i64 @twice(i64 %x) {
  %r = add i64 %x, %x
  ret i64 %r
}

define internal i64 @square(i64 %x) {
  %r = mul i64 %x, %x
  ret i64 %r
}

define internal i64 @negate(i64 %x) {
  %r = sub i64 0, %x
  ret i64 %r
}

define internal void @show(ptr %c) noinline {
  %code = load ptr, ptr %c
  %c.n = getelementptr %closure, ptr %c, i32 0, i32 1
  %n = load i64, ptr %c.n
  %r = call i64 %code(i64 %n)
  %out = call i32 (ptr, ...) @printf(ptr @format, i64 %r)
  ret void
}

@ones = private constant [8 x i8] c"\01\01\01\01\01\01\01\01"

define internal void @trial(ptr %f, i64 %k, i1 %odd) noinline {
entry:
  %a = alloca %closure
  store ptr %f, ptr %a
  %a.n = getelementptr %closure, ptr %a, i32 0, i32 1
  store i64 %k, ptr %a.n
  %b = alloca %closure
  store ptr %f, ptr %b
  %b.n = getelementptr %closure, ptr %b, i32 0, i32 1
  store i64 %k, ptr %b.n
  %c = alloca %closure
  store ptr %f, ptr %c
  %c.n = getelementptr %closure, ptr %c, i32 0, i32 1
  store i64 %k, ptr %c.n
  %from = alloca ptr
  %to = alloca ptr
  %a.second = getelementptr i8, ptr %a, i64 9
  call void @llvm.memcpy.p0.p0.i64(ptr %a.second, ptr @ones, i64 1, i1 false)
  call void @show(ptr %a)
  call void @llvm.memmove.p0.p0.i64(ptr %a.second, ptr %a.n, i64 2, i1 false)
  call void @show(ptr %a)
  store ptr @negate, ptr %a
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 10, i1 false)
  call void @show(ptr %b)
  %length = zext i1 %odd to i64
  call void @llvm.memset.p0.i64(ptr %b.n, i8 9, i64 %length, i1 false)
  call void @show(ptr %b)
  store ptr %c, ptr %from
  %from.upper = getelementptr i8, ptr %from, i64 4
  %to.upper = getelementptr i8, ptr %to, i64 4
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 4, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %to.upper, ptr %from.upper, i64 4, i1 false)
  %copied = load ptr, ptr %to
  store ptr @negate, ptr %copied
  call void @show(ptr %c)
  ret void
}

define i32 @main() {
entry:
  br label %loop
loop:
  %odd = phi i1 [ false, %entry ], [ true, %loop ]
  call void @trial(ptr @twice, i64 3, i1 %odd)
  call void @trial(ptr @square, i64 5, i1 %odd)
  br i1 %odd, label %done, label %loop
done:
  ret i32 0
}
