; Only the deepest call of a recursion writes, deeper than any chain of clones goes. Every caller must see
; it. Each level of a recursion has its own stack object.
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

define internal void @descend(ptr %c, i64 %depth) noinline {
entry:
  %bottom = icmp eq i64 %depth, 150
  br i1 %bottom, label %write, label %deeper
write:
  store ptr @negate, ptr %c
  ret void
deeper:
  %next = add i64 %depth, 1
  call void @descend(ptr %c, i64 %next)
  ret void
}

define internal void @nest(ptr %outer, ptr %f, i64 %k, i1 %last) noinline {
entry:
  %own = alloca %closure
  store ptr %f, ptr %own
  %own.n = getelementptr %closure, ptr %own, i32 0, i32 1
  store i64 %k, ptr %own.n
  store ptr @negate, ptr %outer
  call void @show(ptr %own)
  br i1 %last, label %done, label %again
again:
  call void @nest(ptr %own, ptr %f, i64 %k, i1 true)
  call void @show(ptr %own)
  br label %done
done:
  ret void
}

define internal void @trial(ptr %f, i64 %k, i1 %odd) noinline {
entry:
  %a = alloca %closure
  store ptr %f, ptr %a
  %a.n = getelementptr %closure, ptr %a, i32 0, i32 1
  store i64 %k, ptr %a.n
  call void @show(ptr %a)
  call void @descend(ptr %a, i64 0)
  call void @show(ptr %a)
  call void @nest(ptr %a, ptr %f, i64 %k, i1 false)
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
