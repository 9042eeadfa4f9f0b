; The call is not to the function of the C library.
; check: define i64 @user()
; check-next: call i64 @strlen
@abc = private constant [4 x i8] c"abc\00"
declare i64 @strlen(ptr)

define i64 @user() {
  %r = call i64 @strlen(ptr @abc) nobuiltin
  ret i64 %r
}
