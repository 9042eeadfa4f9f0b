; Every target is known, so no indirect call is left.
; check: call i32 @inc(i32 %x)
; check: call i32 @dbl(i32 %x)
; count: 0 call i32 %
@fmt = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)

define internal i32 @inc(i32 %x) {
  %r = add i32 %x, 1
  ret i32 %r
}

define internal i32 @dbl(i32 %x) {
  %r = shl i32 %x, 1
  ret i32 %r
}

define i32 @run() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %j, %loop ]
  %x = phi i32 [ 1, %entry ], [ %y, %loop ]
  %odd = trunc i32 %i to i1
  %f = select i1 %odd, ptr @inc, ptr @dbl
  %y = call i32 %f(i32 %x)
  %j = add i32 %i, 1
  %more = icmp ult i32 %j, 5
  br i1 %more, label %loop, label %done
done:
  ret i32 %y
}

define i32 @main() {
  %a = call i32 @run()
  call i32 (ptr, ...) @printf(ptr @fmt, i32 %a)
  ret i32 0
}
