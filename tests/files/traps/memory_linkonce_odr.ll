; The linker may pick another copy of a `linkonce_odr` function, in which a choice that the source leaves
; open was made the other way. So this body does not tell what a call leaves in memory: either number is
; allowed, but it must be the one that is there. A `weak` body tells nothing at all.
; run: needs `@peek`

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

define internal void @show(ptr %c) noinline {
  %code = load ptr, ptr %c
  %c.n = getelementptr %closure, ptr %c, i32 0, i32 1
  %n = load i64, ptr %c.n
  %r = call i64 %code(i64 %n)
  %out = call i32 (ptr, ...) @printf(ptr @format, i64 %r)
  ret void
}

declare i64 @peek(ptr readonly captures(none))

; In the source, the order of the two stores is unspecified.
define linkonce_odr void @store_both(ptr %number) noinline {
  store i64 60, ptr %number
  store i64 70, ptr %number
  ret void
}

define weak void @hook(ptr %c) noinline {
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
  call void @store_both(ptr %a.n)
  %believed = load i64, ptr %a.n
  %actual = call i64 @peek(ptr %a.n)
  %error = sub i64 %believed, %actual
  %error.out = call i32 (ptr, ...) @printf(ptr @format, i64 %error)
  call void @hook(ptr %b)
  call void @show(ptr %b)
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
