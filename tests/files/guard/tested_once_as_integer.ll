; The address travels as an i64. One test at the call site serves the whole loop, and the original stays
; unguarded for other targets. Passing poison is defined and branching on it is not, hence the freeze.
; llvm: 14 22
; clones: 1
; check: define i32 @main(
; check: [[IS:%\w+]] = icmp eq i64 %word, ptrtoint (i32 (i32)* @inc to i64)
; check-next: freeze i1 [[IS]]
; check: call i32 @run.spec.
; check: call i32 @run(i64 %word)
; count: 1 icmp eq
@fmt = private constant [4 x i8] c"%d\0A\00"
@first = global i32 1
declare i32 @printf(i8*, ...)
@hook = global i64 ptrtoint (i32 (i32)* @inc to i64)

define internal i32 @inc(i32 %x) {
  %r = add i32 %x, 1
  ret i32 %r
}

define internal i32 @dbl(i32 %x) {
  %r = shl i32 %x, 1
  ret i32 %r
}

define internal i32 @run(i64 %word) {
entry:
  %first = load i32, i32* @first
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %j, %loop ]
  %x = phi i32 [ %first, %entry ], [ %y, %loop ]
  %f = inttoptr i64 %word to i32 (i32)*
  %y = call i32 %f(i32 %x)
  %j = add i32 %i, 1
  %more = icmp ult i32 %j, 5
  br i1 %more, label %loop, label %done
done:
  ret i32 %y
}

define i32 @main() {
  %word = load i64, i64* @hook
  %a = call i32 @run(i64 %word)
  call i32 (i8*, ...) @printf(i8* getelementptr ([4 x i8], [4 x i8]* @fmt, i32 0, i32 0), i32 %a)
  ret i32 0
}
