; `!invariant.load` says nothing about an initializer: a runtime may write the variable before any load runs.
; unchanged
; check: ret i32 %x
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
