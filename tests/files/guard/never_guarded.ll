; Calls that may not be copied, and targets that do not fit, even when forced.
; options: --force --never unwanted
; unchanged
@hook = global ptr @inc
@fast_hook = global ptr @fast
@unwanted_hook = global ptr @unwanted
declare void @llvm.localescape(...)

define i32 @inc(i32 %x) {
  %r = add i32 %x, 1
  ret i32 %r
}

define fastcc i64 @fast(i64 %x) {
  ret i64 %x
}

define i8 @unwanted(i8 %x) {
  ret i8 %x
}

define i32 @singular(i32 %x) convergent {
  %f = load ptr, ptr @hook
  %a = call i32 %f(i32 %x) convergent
  %b = call i32 %f(i32 %a) noduplicate
  %c = call i32 %f(i32 %b) [ "ptrauth"(i32 0, i64 0) ]
  %d = call i32 %f(i32 %c) [ "unknown"() ]
  %r = musttail call i32 %f(i32 %d)
  ret i32 %r
}

define i32 @frozen(i32 %x) noinline optnone {
  %f = load ptr, ptr @hook
  %r = call i32 %f(i32 %x)
  ret i32 %r
}

define i32 @escapes_its_frame(i32 %x) {
  %slot = alloca i32
  %f = load ptr, ptr @hook
  %r = call i32 %f(i32 %x)
  call void (...) @llvm.localescape(ptr %slot)
  ret i32 %r
}

define void @unfit() {
  %f = load ptr, ptr @hook
  %other_type = call i16 %f(i16 1)
  %g = load ptr, ptr @fast_hook
  %other_convention = call i64 %g(i64 1)
  %h = load ptr, ptr @unwanted_hook
  %ruled_out = call i8 %h(i8 1)
  ret void
}
