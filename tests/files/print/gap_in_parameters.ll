; A body that is numbered anew needs a header that agrees.
; options: --passes promote
; check: define i32 @f(i32 %0)
; check-next: ret i32 %0
define i32 @f(i32 %5) {
  %9 = alloca i32
  store i32 %5, ptr %9
  %20 = load i32, ptr %9
  ret i32 %20
}
