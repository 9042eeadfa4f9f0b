; A call whose result is ignored still takes a number.
; error: 6:3: `%1` is out of order: the next free number is `%2`
declare i32 @g()
define i32 @f() {
  call i32 @g()
  %1 = call i32 @g()
  ret i32 %1
}
