; Two ways to compute one address are one constant, and what it points at folds in the clone.
; options: --force
; clones: 1
; check: call void @sink(i32 30)
target datalayout = "e-i64:64"
@table = constant [3 x i32] [i32 10, i32 20, i32 30]
declare void @sink(i32)

define void @show(ptr %p) {
  %v = load i32, ptr %p
  call void @sink(i32 %v)
  ret void
}

define void @main() {
  %by_index = getelementptr [3 x i32], ptr @table, i32 0, i32 2
  call void @show(ptr %by_index)
  call void @show(ptr getelementptr (i8, ptr @table, i64 8))
  ret void
}
