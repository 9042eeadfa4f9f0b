; A callee that restores a field before it returns leaves it changed when it throws, also through a plain
; call. A callee may throw its argument, or never return at all.
; options:
; options: --whole-program
; run: needs `@throw_if`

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

declare void @throw_if(i1 zeroext, ptr)
declare i32 @__gxx_personality_v0(...)
declare ptr @__cxa_begin_catch(ptr)
declare void @__cxa_end_catch()

define internal void @borrow(ptr %c, i1 %fails) noinline {
  %old = load ptr, ptr %c
  store ptr @negate, ptr %c
  call void @throw_if(i1 zeroext %fails, ptr null)
  store ptr %old, ptr %c
  ret void
}

define internal void @forward(ptr %holder, i1 %fails) noinline {
  %inner = load ptr, ptr %holder
  call void @borrow(ptr %inner, i1 %fails)
  ret void
}

define internal void @throw_argument(ptr %c) noinline {
  call void @throw_if(i1 zeroext true, ptr %c)
  unreachable
}

define internal void @trial(ptr %f, i64 %k, i1 %odd) noinline personality ptr @__gxx_personality_v0 {
entry:
  %a = alloca %closure
  store ptr %f, ptr %a
  %a.n = getelementptr %closure, ptr %a, i32 0, i32 1
  store i64 %k, ptr %a.n
  %b = alloca %closure
  store ptr %f, ptr %b
  %b.n = getelementptr %closure, ptr %b, i32 0, i32 1
  store i64 %k, ptr %b.n
  %holder = alloca ptr
  store ptr %a, ptr %holder
  invoke void @forward(ptr %holder, i1 %odd) to label %join unwind label %caught
caught:
  %pad = landingpad { ptr, i32 } catch ptr null
  %exception = extractvalue { ptr, i32 } %pad, 0
  %nothing = call ptr @__cxa_begin_catch(ptr %exception)
  call void @__cxa_end_catch()
  call void @show(ptr %a)
  br label %join
join:
  call void @show(ptr %a)
  invoke void @throw_argument(ptr %b) to label %done unwind label %caught.again
caught.again:
  %pad.again = landingpad { ptr, i32 } catch ptr null
  %exception.again = extractvalue { ptr, i32 } %pad.again, 0
  %parcel = call ptr @__cxa_begin_catch(ptr %exception.again)
  %thrown = load ptr, ptr %parcel
  call void @__cxa_end_catch()
  store ptr @negate, ptr %thrown
  call void @show(ptr %b)
  br label %done
done:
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
