; Not only `store` writes: so do atomic operations, a masked store, and a function that takes the pointer as
; a variadic argument.
; options:
; options: --whole-program
; run: does not support the intrinsic `@llvm.masked.store

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

%closure = type { ptr, i64 }
@format = private unnamed_addr constant [6 x i8] c"%lld\0A\00"

declare i32 @printf(ptr, ...)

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

declare void @llvm.masked.store.v2i64.p0(<2 x i64>, ptr, i32, <2 x i1>)
declare void @llvm.va_start(ptr)
declare void @llvm.va_end(ptr)

define internal void @spoil_variadic(i32 %count, ...) noinline {
  %list = alloca { i32, i32, ptr, ptr }, align 16
  call void @llvm.va_start(ptr %list)
  %c = va_arg ptr %list, ptr
  call void @llvm.va_end(ptr %list)
  store ptr @negate, ptr %c
  ret void
}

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
  %d = alloca %closure
  store ptr %f, ptr %d
  %d.n = getelementptr %closure, ptr %d, i32 0, i32 1
  store i64 %k, ptr %d.n
  %e = alloca %closure
  store ptr %f, ptr %e
  %e.n = getelementptr %closure, ptr %e, i32 0, i32 1
  store i64 %k, ptr %e.n
  %holder = alloca ptr
  %before = atomicrmw add ptr %a.n, i64 10 seq_cst
  call void @show(ptr %a)
  %exchanged = cmpxchg ptr %b, ptr @twice, ptr @negate seq_cst seq_cst
  call void @show(ptr %b)
  store ptr %c, ptr %holder
  %taken = atomicrmw xchg ptr %holder, ptr null seq_cst
  store ptr @negate, ptr %taken
  call void @show(ptr %c)
  call void (i32, ...) @spoil_variadic(i32 1, ptr %d)
  call void @show(ptr %d)
  call void @llvm.masked.store.v2i64.p0(<2 x i64> <i64 0, i64 70>, ptr %e, i32 8, <2 x i1> <i1 false, i1 true>)
  call void @show(ptr %e)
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
