; Once the unused arguments go, nothing leads to the table, and @callback is only ever called.
; options: --passes shrink
; check-not: @table
; check-not: @in_table
; check-not: @never_called
; check: define internal void @callback()
; check: define internal void @apply()
@table = internal constant [1 x ptr] [ptr @in_table]

declare void @use()

define internal void @in_table() { ret void }
define internal void @never_called() { ret void }
define internal void @callback(i32 %unused) {
  call void @use()
  ret void
}
define internal void @apply(ptr %f, ptr %table) {
  call void @callback(i32 1)
  ret void
}
define void @caller() {
  call void @apply(ptr @callback, ptr @table)
  ret void
}
