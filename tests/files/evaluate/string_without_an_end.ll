; Nothing is known past the end of the constant.
; check: define i64 @user()
; check-next: call i64 @strlen
@abc = private constant [3 x i8] c"abc"
declare i64 @strlen(ptr)

define i64 @user() {
  %r = call i64 @strlen(ptr @abc)
  ret i64 %r
}
