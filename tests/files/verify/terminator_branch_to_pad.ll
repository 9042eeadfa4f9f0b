; Only an exception lands on a pad.
; error: 8: only unwinding may enter it
declare i32 @personality(...)
declare i32 @g()

define i32 @f(i1 %c) personality ptr @personality {
entry:
  br label %pad
pad:
  %e = landingpad { ptr, i32 } cleanup
  ret i32 0
}
