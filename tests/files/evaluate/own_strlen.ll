; The module's own function means what its body says.
; check: define i64 @user()
; check-not: ret i64 3
; check: ret i64
@abc = private constant [4 x i8] c"abc\00"
@length = global i64 9

define i64 @strlen(ptr %text) {
  %length = load i64, ptr @length
  ret i64 %length
}

define i64 @user() {
  %r = call i64 @strlen(ptr @abc)
  ret i64 %r
}
