; The state is in the caller's struct, and helpers move the counter. Each path of a handler keeps its own.
; check-not: @handlers
; check-not: @fetch
; check-not: call void %
; check: mul i32
; check-not: @handlers
; check-not: @fetch
; check-not: call void %
%machine = type { ptr, i64, i32, i1 }
@handlers = internal constant [3 x ptr] [ptr @halt, ptr @skip_if_odd, ptr @triple]
@code = internal constant [6 x i8] c"\02\01\02\02\02\00"
@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)

define internal void @halt(ptr %m) {
  %running = getelementptr %machine, ptr %m, i32 0, i32 3
  store i1 false, ptr %running
  ret void
}

define internal void @skip_if_odd(ptr %m) {
  %acc = getelementptr %machine, ptr %m, i32 0, i32 2
  %value = load i32, ptr %acc
  %odd = trunc i32 %value to i1
  br i1 %odd, label %skip, label %done
skip:
  call i8 @fetch(ptr %m)
  br label %done
done:
  ret void
}

define internal void @triple(ptr %m) {
  %acc = getelementptr %machine, ptr %m, i32 0, i32 2
  %old = load i32, ptr %acc
  %new = mul i32 %old, 3
  store i32 %new, ptr %acc
  ret void
}

define internal i8 @fetch(ptr %m) {
  %code = load ptr, ptr %m
  %pc = getelementptr %machine, ptr %m, i32 0, i32 1
  %index = load i64, ptr %pc
  %next = add i64 %index, 1
  store i64 %next, ptr %pc
  %at = getelementptr i8, ptr %code, i64 %index
  %op = load i8, ptr %at
  ret i8 %op
}

define internal void @run(ptr %m) {
  br label %loop
loop:
  %op = call i8 @fetch(ptr %m)
  %entry = getelementptr ptr, ptr @handlers, i8 %op
  %handler = load ptr, ptr %entry
  call void %handler(ptr %m)
  %running = getelementptr %machine, ptr %m, i32 0, i32 3
  %more = load i1, ptr %running
  br i1 %more, label %loop, label %done
done:
  ret void
}

define i32 @start(i32 %x) {
  %m = alloca %machine
  store %machine { ptr @code, i64 0, i32 0, i1 true }, ptr %m
  %acc = getelementptr %machine, ptr %m, i32 0, i32 2
  store i32 %x, ptr %acc
  call void @run(ptr %m)
  %result = load i32, ptr %acc
  ret i32 %result
}

define i32 @main(i32 %argc) {
  %two = add i32 %argc, 1
  %r0 = call i32 @start(i32 %argc)
  call i32 (ptr, ...) @printf(ptr @format, i32 %r0)
  %r1 = call i32 @start(i32 %two)
  call i32 (ptr, ...) @printf(ptr @format, i32 %r1)
  ret i32 0
}
