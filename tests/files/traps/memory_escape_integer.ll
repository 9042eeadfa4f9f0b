; An address escapes as an integer: scrambled, tagged, or read from a field in two halves.
; options:
; options: --whole-program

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

define internal void @unscramble(i64 %word) noinline {
  %address = xor i64 %word, 1365
  %c = inttoptr i64 %address to ptr
  store ptr @negate, ptr %c
  ret void
}

define internal void @untag(i64 %word) noinline {
  %address = and i64 %word, -8
  %c = inttoptr i64 %address to ptr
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
  %holder = alloca i64
  %a.word = ptrtoint ptr %a to i64
  %scrambled = xor i64 %a.word, 1365
  call void @unscramble(i64 %scrambled)
  call void @show(ptr %a)
  %b.word = ptrtoint ptr %b to i64
  %tagged = add i64 %b.word, 1
  call void @untag(i64 %tagged)
  call void @show(ptr %b)
  %c.word = ptrtoint ptr %c to i64
  store i64 %c.word, ptr %holder
  %upper = getelementptr i32, ptr %holder, i64 1
  %low = load i32, ptr %holder
  %high = load i32, ptr %upper
  %low.wide = zext i32 %low to i64
  %high.wide = zext i32 %high to i64
  %shifted = shl i64 %high.wide, 32
  %whole = or i64 %shifted, %low.wide
  call void @untag(i64 %whole)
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
