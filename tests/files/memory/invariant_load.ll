; `!invariant.load` says nothing about an initializer: a runtime may write the variable before any load runs.
; unchanged
@table = global i32 7

define i32 @promised() {
  %x = load i32, ptr @table, !invariant.load !{}
  ret i32 %x
}
