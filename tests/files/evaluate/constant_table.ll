; Constant data may be read.
; check: define i32 @user()
; check-next: ret i32 17
@primes = constant [4 x i32] [i32 2, i32 3, i32 5, i32 7]

define i32 @sum(i32 %n) {
entry:
  %limit = and i32 %n, 15
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = phi i32 [ 0, %entry ], [ %total, %loop ]
  %at = getelementptr i32, ptr @primes, i32 %i
  %prime = load i32, ptr %at
  %total = add i32 %old, %prime
  %next = add i32 %i, 1
  %more = icmp ult i32 %i, %limit
  br i1 %more, label %loop, label %done
done:
  ret i32 %total
}

define i32 @user() {
  %r = call i32 @sum(i32 3)
  ret i32 %r
}
