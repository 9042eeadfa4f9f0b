; A call that writes must stay.
; check: define i32 @main
; check-next: call i32 @sum
@last = global i32 0
@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)

define i32 @sum(i32 %n) {
entry:
  %limit = and i32 %n, 15
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = phi i32 [ 0, %entry ], [ %total, %loop ]
  store i32 %i, ptr @last
  %total = add i32 %old, %i
  %next = add i32 %i, 1
  %more = icmp ult i32 %i, %limit
  br i1 %more, label %loop, label %done
done:
  ret i32 %total
}

define i32 @main(i32 %argc) {
  %r0 = call i32 @sum(i32 10)
  call i32 (ptr, ...) @printf(ptr @format, i32 %r0)
  %last = load i32, ptr @last
  call i32 (ptr, ...) @printf(ptr @format, i32 %last)
  ret i32 0
}
