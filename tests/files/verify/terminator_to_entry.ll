; The entry block has no predecessor.
; error: 7: nothing may jump to the entry block `%entry`
define void @f(i1 %c, i32 %x, ptr %p) {
entry:
  br label %loop
loop:
  br label %entry
}
