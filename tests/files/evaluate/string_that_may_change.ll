; Others may write the variable.
; check: define i64 @user()
; check-next: call i64 @strlen
@abc = global [4 x i8] c"abc\00"
declare i64 @strlen(ptr)

define i64 @user() {
  %r = call i64 @strlen(ptr @abc)
  ret i64 %r
}
