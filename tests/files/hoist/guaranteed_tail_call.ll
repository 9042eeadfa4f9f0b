; `tailcc` guarantees the tail calls, so they must stay before their `ret`.
; options: --passes hoist
; count: 2 tail call tailcc
; The program prints 5000000, also when built at -O0.
@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)

define tailcc i32 @count(i32 %n, i32 %acc) nounwind willreturn memory(none) {
  %ends = icmp eq i32 %n, 0
  br i1 %ends, label %end, label %go
go:
  %less = sub i32 %n, 1
  %more = add i32 %acc, 1
  %odd = trunc i32 %n to i1
  br i1 %odd, label %left, label %right
left:
  %a = tail call tailcc i32 @count(i32 %less, i32 %more)
  ret i32 %a
right:
  %b = tail call tailcc i32 @count(i32 %less, i32 %more)
  ret i32 %b
end:
  ret i32 %acc
}

define i32 @main() {
  %r = call tailcc i32 @count(i32 5000000, i32 0)
  call i32 (ptr, ...) @printf(ptr @format, i32 %r)
  ret i32 0
}
