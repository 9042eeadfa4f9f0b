; A length that is chosen along with its text is constant in each copy too. One that is chosen by another
; condition, or more finely than the text stays as it is.
; options: --force --passes specialize --max-clones 16
; check: define i32 @by_select(
; check-not: select i1 {{%\w+}}, i64
; check: define i32 @by_phi(
; check-not: phi i64
; check: define i32 @by_another_condition(
; check: select i1 %d, i64 3, i64 2
; check: (ptr @abc, i64 %length)
; check: (ptr @def, i64 %length)
; check: define i32 @more_finely(
; check: phi i64 [ 3, %first ], [ 2, %second ], [ 1, %third ]
; check: (ptr @abc, i64 %length)
; check: (ptr @def, i64 %length)
; check: define i32 @in_a_loop(
; check: (ptr @abc, i64 3)
; check: (ptr @def, i64 2)
; check: (ptr @abc, i64 %before)
; check: (ptr @def, i64 %before)
@fmt = private constant [4 x i8] c"%d\0A\00"
@abc = private constant [3 x i8] c"\01\02\03"
@def = private constant [3 x i8] c"\0A\14\1E"
@yes = global i1 true
declare i32 @printf(ptr, ...)

define internal i32 @sum(ptr %text, i64 %length) noinline {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %j, %loop ]
  %total = phi i32 [ 0, %entry ], [ %next, %loop ]
  %first = load i8, ptr %text
  %divisor = zext i8 %first to i32
  %share = udiv i32 %total, %divisor
  %at = getelementptr i8, ptr %text, i64 %i
  %byte = load i8, ptr %at
  %wide = zext i8 %byte to i32
  %more = add i32 %total, %wide
  %next = add i32 %more, %share
  %j = add i64 %i, 1
  %again = icmp ult i64 %j, %length
  br i1 %again, label %loop, label %done
done:
  ret i32 %next
}

define i32 @by_select(i1 %c) {
  %text = select i1 %c, ptr @abc, ptr @def
  %length = select i1 %c, i64 3, i64 2
  %r = call i32 @sum(ptr %text, i64 %length)
  ret i32 %r
}

define i32 @by_phi(i1 %c) {
entry:
  br i1 %c, label %first, label %join
first:
  br label %join
join:
  %text = phi ptr [ @abc, %first ], [ @def, %entry ]
  %length = phi i64 [ 2, %entry ], [ 3, %first ]
  %r = call i32 @sum(ptr %text, i64 %length)
  ret i32 %r
}

define i32 @by_another_condition(i1 %c, i1 %d) {
  %text = select i1 %c, ptr @abc, ptr @def
  %length = select i1 %d, i64 3, i64 2
  %r = call i32 @sum(ptr %text, i64 %length)
  ret i32 %r
}

define i32 @more_finely(i32 %way) {
entry:
  switch i32 %way, label %third [ i32 0, label %first i32 1, label %second ]
first:
  br label %join
second:
  br label %join
third:
  br label %join
join:
  %text = phi ptr [ @abc, %first ], [ @def, %second ], [ @def, %third ]
  %length = phi i64 [ 3, %first ], [ 2, %second ], [ 1, %third ]
  %r = call i32 @sum(ptr %text, i64 %length)
  ret i32 %r
}

; Two calls share the text, and the second has the length of the trip before.
define i32 @in_a_loop(i32 %trips) {
entry:
  br label %loop
loop:
  %left = phi i32 [ %trips, %entry ], [ %fewer, %loop ]
  %text = phi ptr [ @abc, %entry ], [ @def, %loop ]
  %length = phi i64 [ 3, %entry ], [ 2, %loop ]
  %before = phi i64 [ 1, %entry ], [ %length, %loop ]
  %a = call i32 @sum(ptr %text, i64 %length)
  %b = call i32 @sum(ptr %text, i64 %before)
  %r = sub i32 %b, %a
  %fewer = sub i32 %left, 1
  %again = icmp ne i32 %fewer, 0
  br i1 %again, label %loop, label %done
done:
  ret i32 %r
}

define i32 @main() {
  %yes = load volatile i1, ptr @yes
  %no = xor i1 %yes, true
  %one = zext i1 %yes to i32
  %two = add i32 %one, %one
  %a = call i32 @by_select(i1 %yes)
  call i32 (ptr, ...) @printf(ptr @fmt, i32 %a)
  %b = call i32 @by_select(i1 %no)
  call i32 (ptr, ...) @printf(ptr @fmt, i32 %b)
  %c = call i32 @by_phi(i1 %yes)
  call i32 (ptr, ...) @printf(ptr @fmt, i32 %c)
  %d = call i32 @by_phi(i1 %no)
  call i32 (ptr, ...) @printf(ptr @fmt, i32 %d)
  %e = call i32 @by_another_condition(i1 %yes, i1 %no)
  call i32 (ptr, ...) @printf(ptr @fmt, i32 %e)
  %f = call i32 @more_finely(i32 %one)
  call i32 (ptr, ...) @printf(ptr @fmt, i32 %f)
  %g = call i32 @more_finely(i32 %two)
  call i32 (ptr, ...) @printf(ptr @fmt, i32 %g)
  %h = call i32 @in_a_loop(i32 %two)
  call i32 (ptr, ...) @printf(ptr @fmt, i32 %h)
  ret i32 0
}
