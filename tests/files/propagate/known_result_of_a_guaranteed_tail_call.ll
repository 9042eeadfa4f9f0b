; `tailcc` guarantees a tail call only if the `ret` returns its result. The program prints 7.
; check: [[ODD:%\w+]] = tail call tailcc i32 @odd(
; check-next: ret i32 [[ODD]]
@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)

define weak void @tick() {
  ret void
}

define tailcc i32 @even(i32 %n) noinline {
  %ends = icmp eq i32 %n, 0
  br i1 %ends, label %end, label %go
go:
  %less = sub i32 %n, 1
  %r = tail call tailcc i32 @odd(i32 %less)
  ret i32 %r
end:
  ret i32 7
}

define tailcc i32 @odd(i32 %n) noinline {
  call void @tick()
  %r = tail call tailcc i32 @even(i32 %n)
  ret i32 %r
}

define i32 @main(i32 %argc) {
  %n = mul i32 %argc, 5000000
  %r = call tailcc i32 @even(i32 %n)
  call i32 (ptr, ...) @printf(ptr @format, i32 %r)
  ret i32 0
}
