; The result is another pointer to %x, whatever else the declaration promises.
; check: ret i32 %r
declare ptr @same(ptr nocapture returned)

define i32 @entry() {
  %x = alloca i32
  %p = call ptr @same(ptr %x)
  store i32 1, ptr %x
  store i32 2, ptr %p
  %r = load i32, ptr %x
  ret i32 %r
}
