; Every module has this constructor, and the comdat makes only one of them run.
; unchanged
$start = comdat any
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @start, ptr @start }]
declare void @initialize()

define internal void @start() comdat {
  call void @initialize()
  ret void
}
