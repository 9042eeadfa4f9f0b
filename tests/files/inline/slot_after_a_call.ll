; A slot moves to the start of the entry block, so the instruction after it must end the call's block.
; options: --passes inline
; check-not: call void @set
; check: ret i32 7
declare void @keep(ptr)

define internal void @set(ptr %place) {
  store i32 7, ptr %place
  ret void
}

define i32 @f() {
  %first = alloca i32
  call void @set(ptr %first)
  %second = alloca i32
  %value = load i32, ptr %first
  call void @keep(ptr %second)
  ret i32 %value
}
