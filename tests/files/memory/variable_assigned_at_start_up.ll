; No load can run before the one store.
; options: --whole-program
; check: define internal i32 @mode(
; check-next: ret i32 3
@chosen = global i32 0
declare void @use(ptr)

define i32 @mode() {
  %mode = load i32, ptr @chosen
  ret i32 %mode
}

define i32 @main() {
  store i32 3, ptr @chosen
  call void @use(ptr @mode)
  ret i32 0
}
