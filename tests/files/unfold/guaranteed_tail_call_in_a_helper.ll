; `tailcc` guarantees the tail calls. An inlined handler that loses its mark makes the loop fill the stack.
; options: --force
; check-not: = call tailcc i32 %
; The program prints 20000000, also when built at -O0.
@code = internal constant [6 x i8] c"\02\02\02\02\01\00"
@again = global ptr @start
@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)

define internal tailcc i32 @continue(ptr %at, i32 %acc, i32 %n) {
  %op = load i8, ptr %at
  %halts = icmp eq i8 %op, 0
  br i1 %halts, label %halt, label %more
halt:
  %f = load ptr, ptr @again
  %r = tail call tailcc i32 %f(i32 %acc, i32 %n)
  ret i32 %r
more:
  ret i32 -1
}

define tailcc i32 @run(ptr %code, i32 %x, i32 %n) {
entry:
  br label %loop
loop:
  %at = phi ptr [ %code, %entry ], [ %next, %second ]
  %acc = phi i32 [ %x, %entry ], [ %b, %second ]
  %next = getelementptr i8, ptr %at, i64 1
  %op = load i8, ptr %at
  switch i8 %op, label %done [ i8 1, label %first i8 2, label %second ]
first:
  %r = tail call tailcc i32 @continue(ptr %next, i32 %acc, i32 %n)
  ret i32 %r
second:
  %b = add i32 %acc, 1
  br label %loop
done:
  ret i32 %acc
}

define tailcc i32 @start(i32 %x, i32 %n) {
  %ends = icmp eq i32 %n, 0
  br i1 %ends, label %end, label %go
go:
  %less = sub i32 %n, 1
  %r = tail call tailcc i32 @run(ptr @code, i32 %x, i32 %less)
  ret i32 %r
end:
  ret i32 %x
}

define i32 @main() {
  %r = call tailcc i32 @start(i32 0, i32 5000000)
  call i32 (ptr, ...) @printf(ptr @format, i32 %r)
  ret i32 0
}
