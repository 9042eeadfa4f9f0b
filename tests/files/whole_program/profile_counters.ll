; LLVM makes a function's counters and its coverage record from these calls, so even an unused one stays.
; A clone counts in its original's counters.
; options: --whole-program
; check: define void @unused(
; check: define void @apply(
; clones: 2
; count: 3 call void @llvm.instrprof.increment(ptr @__profn_apply,
@__profn_unused = private constant [6 x i8] c"unused"
@__profn_apply = private constant [5 x i8] c"apply"
declare void @llvm.instrprof.increment(ptr, i64, i32, i32)
declare void @a()
declare void @b()

define void @unused() {
  call void @llvm.instrprof.increment(ptr @__profn_unused, i64 0, i32 1, i32 0)
  ret void
}

define void @apply(ptr %f) {
  call void @llvm.instrprof.increment(ptr @__profn_apply, i64 0, i32 1, i32 0)
  call void %f()
  ret void
}

define void @main() {
  call void @apply(ptr @a)
  call void @apply(ptr @b)
  ret void
}
