; A value that only goes round a recursion, or down a chain of calls, is not needed.
; options: --passes shrink
; llvm: 22
; check: define internal i32 @even(i32 %n)
; check-not: %deeper
; check: call i32 @odd(i32 %m)
; check: define internal i32 @odd(i32 %n)
; check: define internal void @count(i32 %n)
; check: call void @count(i32 %m)
; check-next: ret void
; check: define internal void @wrapper(i32 %n)
; check-next: call void @count(i32 %n)
; check: call i32 @even(i32 4)
; check: call void @wrapper(i32 3)
declare i32 @putchar(i32)

define internal i32 @even(i32 %depth, i32 %n) {
  %done = icmp eq i32 %n, 0
  br i1 %done, label %end, label %more
more:
  %m = sub i32 %n, 1
  %deeper = add i32 %depth, 1
  %r = call i32 @odd(i32 %m, i32 %deeper)
  ret i32 %r
end:
  ret i32 89
}

define internal i32 @odd(i32 %n, i32 %depth) {
  %done = icmp eq i32 %n, 0
  br i1 %done, label %end, label %more
more:
  %m = sub i32 %n, 1
  %r = call i32 @even(i32 %depth, i32 %m)
  ret i32 %r
end:
  ret i32 78
}

define internal i32 @count(i32 %n, i32 %base) {
  %done = icmp eq i32 %n, 0
  br i1 %done, label %end, label %more
more:
  call i32 @putchar(i32 46)
  %m = sub i32 %n, 1
  %r = call i32 @count(i32 %m, i32 %base)
  %sum = add i32 %r, %n
  ret i32 %sum
end:
  ret i32 %base
}

define internal i32 @wrapper(i32 %base, i32 %n) {
  %r = call i32 @count(i32 %n, i32 %base)
  ret i32 %r
}

define i32 @main() {
  %letter = call i32 @even(i32 0, i32 4)
  call i32 @putchar(i32 %letter)
  %unused = call i32 @wrapper(i32 7, i32 3)
  call i32 @putchar(i32 10)
  ret i32 0
}
