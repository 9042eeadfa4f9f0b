; Another width, another convention, another type at the call or a caller's attribute makes each of these
; a function that may do anything.
; options: --passes specialize
; unchanged
target triple = "x86_64-pc-linux-gnu"
@text = private constant [4 x i8] c"abc\00"
declare i32 @strlen(ptr)
declare fastcc i32 @strcmp(ptr, ptr)
declare i32 @memcmp(ptr, ptr, i64)
declare ptr @calloc(i64, i64)

define i32 @narrow() {
  %n = call i32 @strlen(ptr @text)
  ret i32 %n
}

define i32 @convention() {
  %order = call fastcc i32 @strcmp(ptr @text, ptr @text)
  ret i32 %order
}

define i32 @called_otherwise() {
  %slot = alloca i32
  store i32 1, ptr %slot
  call void @memcmp(ptr %slot)
  %x = load i32, ptr %slot
  ret i32 %x
}

define i32 @forbidden() "no-builtin-calloc" {
  %p = call ptr @calloc(i64 1, i64 4)
  %x = load i32, ptr %p
  ret i32 %x
}
