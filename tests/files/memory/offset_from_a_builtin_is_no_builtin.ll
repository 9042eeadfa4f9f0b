; The callee is some code behind @memset, which may write anything to the slot.
; check: load i8
declare ptr @memset(ptr, i32, i64)

define i8 @f() {
  %slot = alloca i8
  call ptr getelementptr (i8, ptr @memset, i64 16)(ptr %slot, i32 0, i64 1)
  %byte = load i8, ptr %slot
  ret i8 %byte
}
