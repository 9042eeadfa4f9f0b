; The word starts a line, so it is no attribute of the declaration.
; error: 4:1 defin
declare void @f()
defin i32 @g() {
  ret i32 0
}
