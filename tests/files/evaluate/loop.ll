; A pure call with a loop is replaced by its result.
; check: define i32 @main
; check-next: @printf(ptr @format, i32 55)
@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)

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

define i32 @main(i32 %argc) {
  %r0 = call i32 @sum(i32 10)
  call i32 (ptr, ...) @printf(ptr @format, i32 %r0)
  ret i32 0
}
