; A function returns what its header says.
; error: 5: the function returns `void`, but this returns `i32`
define void @f(i1 %c, i32 %x, ptr %p) {
entry:
  ret i32 %x
}
