; A call that never returns must stay.
; check: define i32 @user(ptr %p)
; check-next: call i32 @sum
define i32 @sum(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = phi i32 [ 0, %entry ], [ %total, %loop ]
  %total = add i32 %old, %i
  %next = add i32 %i, 1
  %more = icmp eq i32 %n, 1234567
  br i1 %more, label %loop, label %done
done:
  ret i32 %total
}

define i32 @user(ptr %p) {
  %r = call i32 @sum(i32 1234567)
  ret i32 %r
}
