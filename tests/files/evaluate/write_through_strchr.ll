; The result points into the table, so the table is not constant.
; check: @text = internal global
; check: call i64 @strlen
@text = internal global [4 x i8] c"abc\00"
@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)
declare i64 @strlen(ptr)
declare ptr @strchr(ptr, i32)

define i32 @main() {
  %found = call ptr @strchr(ptr @text, i32 98)
  store i8 0, ptr %found
  %length = call i64 @strlen(ptr @text)
  %narrow = trunc i64 %length to i32
  call i32 (ptr, ...) @printf(ptr @format, i32 %narrow)
  ret i32 0
}
