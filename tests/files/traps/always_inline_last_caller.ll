; @fast must be called indirectly: LLVM obeys alwaysinline even where the caller lacks SSE4.2.
; No clone is made for it, but once the other call has its clone, LLVM sees one constant and inlines.
; run: llvm.x86.sse42.crc32
; check-not: alwaysinline

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@fmt = private unnamed_addr constant [7 x i8] c"%u %u\0A\00"

declare i32 @printf(ptr, ...)
declare i32 @llvm.x86.sse42.crc32.32.32(i32, i32)

define internal i32 @fast(i32 %h) alwaysinline "target-features"="+sse4.2,+crc32" {
  %r = call i32 @llvm.x86.sse42.crc32.32.32(i32 %h, i32 1)
  ret i32 %r
}

define internal i32 @slow(i32 %h) {
  %r = add i32 %h, 1
  ret i32 %r
}

define internal i32 @hash(ptr %step, i32 %n) noinline {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %j, %loop ]
  %h = phi i32 [ 0, %entry ], [ %g, %loop ]
  %g = call i32 %step(i32 %h)
  %j = add i32 %i, 1
  %more = icmp slt i32 %j, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %g
}

define i32 @main(i32 %argc) {
  %a = call i32 @hash(ptr @fast, i32 %argc)
  %b = call i32 @hash(ptr @slow, i32 %argc)
  call i32 (ptr, ...) @printf(ptr @fmt, i32 %a, i32 %b)
  ret i32 0
}
