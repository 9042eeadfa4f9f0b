; LLVM cannot index %pair above its definition, so @first keeps its parameter. @second need not.
; options: --passes propagate
; check: store i32 1, ptr %p
; check: store i32 2, ptr getelementptr (%pair, ptr @both, i64 0, i32 1)
define internal void @first(ptr %p) {
  store i32 1, ptr %p
  ret void
}

%pair = type { i32, i32 }
@both = global %pair zeroinitializer

define internal void @second(ptr %p) {
  store i32 2, ptr %p
  ret void
}

define void @main() {
  %field = getelementptr %pair, ptr @both, i32 0, i32 1
  call void @first(ptr %field)
  call void @second(ptr %field)
  ret void
}
