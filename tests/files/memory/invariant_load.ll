; Other modules could write the table, but the first load promises that none does.
; check: ret i32 7
; check: ret i32 %x
@table = global i32 7

define i32 @promised() {
  %x = load i32, ptr @table, !invariant.load !{}
  ret i32 %x
}

define i32 @plain() {
  %x = load i32, ptr @table
  ret i32 %x
}
