; The first store may pass the load, which reads another field. The second one overwrites that field.
; options: --passes hoist
; check: store i32 1, ptr %s
; check-next: br i1 %c
; check: %old = load i32, ptr %b
; count: 2 store i32 2
target datalayout = "e-p:64:64-i64:64"

@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)

define i32 @reset(ptr %s, i1 %c) {
  %b = getelementptr i8, ptr %s, i64 4
  br i1 %c, label %reads, label %plain
reads:
  %old = load i32, ptr %b
  store i32 1, ptr %s
  store i32 2, ptr %b
  ret i32 %old
plain:
  store i32 1, ptr %s
  store i32 2, ptr %b
  ret i32 0
}

define i32 @main() {
  %s = alloca [2 x i32]
  store [2 x i32] [i32 6, i32 7], ptr %s
  %old = call i32 @reset(ptr %s, i1 true)
  call i32 (ptr, ...) @printf(ptr @format, i32 %old)
  ret i32 0
}
