; A slot whose address is only kept in promoted slots is promoted next.
; options: --passes promote
; check: define
; check-next: ret i32 %x
define i32 @f(i32 %x) {
  %value = alloca i32
  %pointer = alloca ptr
  %handle = alloca ptr
  store ptr %value, ptr %pointer
  store ptr %pointer, ptr %handle
  %p = load ptr, ptr %handle
  %q = load ptr, ptr %p
  store i32 %x, ptr %q
  %v = load i32, ptr %value
  ret i32 %v
}
