; An exception lands on a pad.
; error: 8: `%b` is an unwind target
declare i32 @personality(...)
declare i32 @g()

define i32 @f(i1 %c) personality ptr @personality {
entry:
  %r = invoke i32 @g() to label %a unwind label %b
a:
  ret i32 %r
b:
  ret i32 0
}
