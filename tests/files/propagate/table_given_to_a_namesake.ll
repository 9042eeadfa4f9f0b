; In this caller `free` is not the C library's, so it may write the table.
; check: @table = internal global
@table = internal global [1 x ptr] [ptr @a]
declare void @a()
declare void @free(ptr)

define void @main() "no-builtins" {
  call void @free(ptr @table)
  %f = load ptr, ptr @table
  call void %f()
  ret void
}
