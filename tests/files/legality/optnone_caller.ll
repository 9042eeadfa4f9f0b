; A call in an optnone function stays as it is, so its callee must too.
; options: --force
; unchanged
@cell = global i32 0

define internal i32 @peek(ptr %p) memory(argmem: read) {
  %v = load i32, ptr %p
  ret i32 %v
}

define i32 @main() noinline optnone {
  %slot = alloca i32
  %v = call i32 @peek(ptr @cell) memory(argmem: read)
  store i32 %v, ptr %slot
  ret i32 %v
}
