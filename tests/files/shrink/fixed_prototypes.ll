; Every function here has an unused parameter or result, and a reason to keep it.
; options: --passes shrink
; llvm: 22
; unchanged
@slot = global ptr @escapes

declare i32 @llvm.experimental.deoptimize.i32(...)
declare void @use(i32)

define void @visible(i32 %x) { ret void }
define internal void @escapes(i32 %x) { ret void }
define internal void @compared(i32 %x) { ret void }
define internal void @read(i32 %x) { ret void }
define internal void @miscalled(i32 %x) { ret void }
define internal void @variadic(i32 %x, ...) { ret void }
define internal void @frozen(i32 %x) noinline optnone { ret void }
define internal void @called_when_frozen(i32 %x) { ret void }
define void @frozen_caller() noinline optnone {
  call void @called_when_frozen(i32 1)
  ret void
}
define internal void @bare(i32 %x) naked { unreachable }
define internal i32 @tail_callee(i32 %x) { ret i32 0 }
define i32 @visible_tail_caller(i32 %x) {
  %r = musttail call i32 @tail_callee(i32 %x)
  ret i32 %r
}
define internal i32 @tail_caller(i32 %x) {
  %r = musttail call i32 @visible_tail_caller(i32 0)
  ret i32 %r
}
define internal void @in_frame(i32 %x, ptr inalloca(i32) %p) { ret void }
define internal swiftcc void @throws(ptr swifterror %error) { ret void }
define internal ptr @sized(i32 %x, i64 %size) allocsize(1) { ret ptr null }
define internal ptr @sized_at_call(i32 %x, i64 %size) { ret ptr null }
define internal void @broker(i32 %x, ptr %f, ptr %data) !callback !0 { ret void }
define internal ghccc void @in_registers(i64 %x) { ret void }
define internal void @bundled(i32 %x) { ret void }
define internal void @with_prologue(i32 %x) prologue i8 144 { ret void }
define internal i32 @deoptimizes() {
  %r = call i32 (...) @llvm.experimental.deoptimize.i32() [ "deopt"() ]
  ret i32 %r
}
; The back end may add calls to this.
define internal ptr @memset(ptr %p, i32 %byte, i64 %size) { ret ptr %p }

; These are needed by what a fixed function is passed.
define internal void @passes_extra(i32 %x) {
  call void (i32, ...) @variadic(i32 0, i32 %x)
  ret void
}
define internal void @passes_state(i32 %x) {
  call void @bundled(i32 1) [ "deopt"(i32 %x) ]
  ret void
}

define i1 @caller(ptr %p) {
  call void @visible(i32 1)
  call void @escapes(i32 1)
  call void @compared(i32 1)
  call void @read(i32 1)
  call void @miscalled(i32 1)
  call void @miscalled(i32 1, i32 2)
  call void @frozen(i32 1)
  call void @bare(i32 1)
  call i32 @tail_caller(i32 1)
  %frame = alloca inalloca i32
  call void @in_frame(i32 1, ptr inalloca(i32) %frame)
  %error = alloca swifterror ptr
  call swiftcc void @throws(ptr swifterror %error)
  call ptr @sized(i32 1, i64 8)
  call ptr @sized_at_call(i32 1, i64 8) allocsize(1)
  call void @broker(i32 1, ptr %p, ptr %p)
  call ghccc void @in_registers(i64 1)
  call void @with_prologue(i32 1)
  call i32 @deoptimizes()
  call ptr @memset(ptr %p, i32 0, i64 0)
  call void @passes_extra(i32 1)
  call void @passes_state(i32 1)
  %code = load i32, ptr getelementptr (i8, ptr @read, i64 4)
  call void @use(i32 %code)
  %same = icmp eq ptr %p, @compared
  ret i1 %same
}

!0 = !{!1}
!1 = !{i64 1, i64 2, i1 false}
