; The length of a constant is known.
; check: define i64 @user()
; check-next: ret i64 3
@abc = private constant [4 x i8] c"abc\00"
declare i64 @strlen(ptr)

define i64 @user() {
  %r = call i64 @strlen(ptr @abc)
  ret i64 %r
}
