; A loop does not carry a value round without a phi.
; error: 7: it is defined later in the block, on line 8
define void @f(i1 %c, i32 %x, ptr %p) {
entry:
  br label %loop
loop:
  store i32 %v, ptr %p
  %v = add i32 %x, 1
  br label %loop
}
