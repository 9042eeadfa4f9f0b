; Data pointers are told apart by how they were chosen, never by comparing them. The select has another
; use, so it stays, and reads the same frozen condition.
; clones: 2
; check: [[C:%\w+]] = freeze i1 %c
; check: %ops = select i1 [[C]], ptr @incs, ptr @dbls
; count: 0 icmp eq ptr
@fmt = private constant [4 x i8] c"%d\0A\00"
@first = global i32 1
declare i32 @printf(ptr, ...)
@incs = internal constant { i32, ptr } { i32 0, ptr @inc }
@dbls = internal constant { i32, ptr } { i32 0, ptr @dbl }
@last = global ptr null
@yes = global i1 true

define internal i32 @inc(i32 %x) {
  %r = add i32 %x, 1
  ret i32 %r
}

define internal i32 @dbl(i32 %x) {
  %r = shl i32 %x, 1
  ret i32 %r
}

define internal i32 @run(ptr %ops) {
entry:
  %first = load i32, ptr @first
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %j, %loop ]
  %x = phi i32 [ %first, %entry ], [ %y, %loop ]
  %p = getelementptr { i32, ptr }, ptr %ops, i32 0, i32 1
  %f = load ptr, ptr %p
  %y = call i32 %f(i32 %x)
  %j = add i32 %i, 1
  %more = icmp ult i32 %j, 5
  br i1 %more, label %loop, label %done
done:
  ret i32 %y
}

define i32 @main() {
  %c = load volatile i1, ptr @yes
  %ops = select i1 %c, ptr @incs, ptr @dbls
  store ptr %ops, ptr @last
  %a = call i32 @run(ptr %ops)
  call i32 (ptr, ...) @printf(ptr @fmt, i32 %a)
  ret i32 0
}
