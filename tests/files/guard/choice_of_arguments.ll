; A select and a phi of functions each split their call, and the copies share two clones.
; clones: 2
; check: define i32 @pick(
; check: freeze i1 %c
; check-not: select i1 {{.*}}, ptr
; count: 4 call i32 @run.spec.
; count: 0 @run(
; count: 0 phi ptr
@fmt = private constant [4 x i8] c"%d\0A\00"
@first = global i32 1
declare i32 @printf(ptr, ...)

define internal i32 @inc(i32 %x) {
  %r = add i32 %x, 1
  ret i32 %r
}

define internal i32 @dbl(i32 %x) {
  %r = shl i32 %x, 1
  ret i32 %r
}

define internal i32 @run(ptr %f) {
entry:
  %first = load i32, ptr @first
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %j, %loop ]
  %x = phi i32 [ %first, %entry ], [ %y, %loop ]
  %y = call i32 %f(i32 %x)
  %j = add i32 %i, 1
  %more = icmp ult i32 %j, 5
  br i1 %more, label %loop, label %done
done:
  ret i32 %y
}

define i32 @pick(i1 %c) {
  %f = select i1 %c, ptr @inc, ptr @dbl
  %r = call i32 @run(ptr %f)
  ret i32 %r
}

define i32 @merge(i1 %c, i1 %d) {
entry:
  br i1 %c, label %then, label %join
then:
  %g = select i1 %d, ptr @dbl, ptr @inc
  br label %join
join:
  %f = phi ptr [ %g, %then ], [ @inc, %entry ]
  %r = call i32 @run(ptr %f)
  %s = add i32 %r, 100
  ret i32 %s
}

@yes = global i1 true

define i32 @main() {
  %yes = load volatile i1, ptr @yes
  %no = xor i1 %yes, true
  %a = call i32 @pick(i1 %yes)
  call i32 (ptr, ...) @printf(ptr @fmt, i32 %a)
  %b = call i32 @pick(i1 %no)
  call i32 (ptr, ...) @printf(ptr @fmt, i32 %b)
  %c = call i32 @merge(i1 %yes, i1 %yes)
  call i32 (ptr, ...) @printf(ptr @fmt, i32 %c)
  %d = call i32 @merge(i1 %yes, i1 %no)
  call i32 (ptr, ...) @printf(ptr @fmt, i32 %d)
  %e = call i32 @merge(i1 %no, i1 %yes)
  call i32 (ptr, ...) @printf(ptr @fmt, i32 %e)
  ret i32 0
}
