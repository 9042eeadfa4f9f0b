; Bytes compare as unsigned, and `strchr` finds the end and takes its argument as a `char`.
; check: define i32 @main
; check-not: call {{i32|i64|ptr}} @{{str|mem}}
; check: ret i32 0
@abc = private constant [4 x i8] c"abc\00"
@high = private constant [4 x i8] c"ab\E9\00"
@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)
declare i64 @strlen(ptr)
declare i32 @strcmp(ptr, ptr)
declare i32 @strncmp(ptr, ptr, i64)
declare i32 @memcmp(ptr, ptr, i64)
declare ptr @strchr(ptr, i32)

define internal void @show(i1 %holds) {
  %number = zext i1 %holds to i32
  call i32 (ptr, ...) @printf(ptr @format, i32 %number)
  ret void
}

define i32 @main() {
  %length = call i64 @strlen(ptr @abc)
  %length.holds = icmp eq i64 %length, 3
  call void @show(i1 %length.holds)
  %order = call i32 @strcmp(ptr @abc, ptr @high)
  %order.holds = icmp slt i32 %order, 0
  call void @show(i1 %order.holds)
  %same = call i32 @strcmp(ptr @abc, ptr @abc)
  %same.holds = icmp eq i32 %same, 0
  call void @show(i1 %same.holds)
  %prefix = call i32 @strncmp(ptr @abc, ptr @high, i64 2)
  %prefix.holds = icmp eq i32 %prefix, 0
  call void @show(i1 %prefix.holds)
  %bytes = call i32 @memcmp(ptr @high, ptr @abc, i64 3)
  %bytes.holds = icmp sgt i32 %bytes, 0
  call void @show(i1 %bytes.holds)
  %absent = call ptr @strchr(ptr @abc, i32 120)
  %absent.holds = icmp eq ptr %absent, null
  call void @show(i1 %absent.holds)
  %end = call ptr @strchr(ptr @abc, i32 0)
  %end.holds = icmp eq ptr %end, getelementptr (i8, ptr @abc, i64 3)
  call void @show(i1 %end.holds)
  %wide = call ptr @strchr(ptr @abc, i32 353)
  %wide.holds = icmp eq ptr %wide, @abc
  call void @show(i1 %wide.holds)
  ret i32 0
}
