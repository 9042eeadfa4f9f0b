; The type written on a use must be that of the later definition.
; error: 7:18: `%next` has type `i64`, but is used as `i32`
define void @f() {
  br label %loop
loop:
  %j = phi i64 [ 0, %0 ], [ %next, %loop ]
  %i = phi i32 [ %next, %loop ], [ 0, %0 ]
  %next = add i64 %j, 1
  br label %loop
}
