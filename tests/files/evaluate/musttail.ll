; The result of such a call must be returned as it is.
; check: musttail call i32 @sum
; check-next: ret i32 %r
define i32 @sum(i32 %n) {
entry:
  %limit = and i32 %n, 15
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = phi i32 [ 0, %entry ], [ %total, %loop ]
  %total = add i32 %old, %i
  %next = add i32 %i, 1
  %more = icmp ult i32 %i, %limit
  br i1 %more, label %loop, label %done
done:
  ret i32 %total
}

define i32 @user(i32 %x) {
  %r = musttail call i32 @sum(i32 10)
  ret i32 %r
}
