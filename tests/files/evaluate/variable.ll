; The result depends on a variable that others may write.
; check: define i32 @user()
; check-next: call i32 @sum
@step = global i32 1

define i32 @sum(i32 %n) {
entry:
  %limit = and i32 %n, 15
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = phi i32 [ 0, %entry ], [ %total, %loop ]
  %step = load i32, ptr @step
  %total = add i32 %old, %step
  %next = add i32 %i, 1
  %more = icmp ult i32 %i, %limit
  br i1 %more, label %loop, label %done
done:
  ret i32 %total
}

define i32 @user() {
  %r = call i32 @sum(i32 10)
  ret i32 %r
}
