; Each parameter and result here is needed, but only by way of another.
; options: --passes shrink
; unchanged
declare i32 @putchar(i32)

; Only %a is used, but the others become it.
define internal i32 @rotate(i32 %n, i32 %a, i32 %b, i32 %c) {
  %done = icmp eq i32 %n, 0
  br i1 %done, label %end, label %more
more:
  %m = sub i32 %n, 1
  %r = call i32 @rotate(i32 %m, i32 %b, i32 %c, i32 %a)
  ret i32 %r
end:
  ret i32 %a
}

define internal i32 @next(i32 %x) {
  %y = add i32 %x, 1
  ret i32 %y
}

define internal void @show(i32 %x) {
  call i32 @putchar(i32 %x)
  ret void
}

define i32 @main() {
  call i32 @next(i32 0)
  %a = call i32 @rotate(i32 2, i32 65, i32 66, i32 67)
  %b = call i32 @next(i32 %a)
  call void @show(i32 %b)
  call void @show(i32 10)
  ret i32 0
}
