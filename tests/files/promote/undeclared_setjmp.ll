; The intrinsic returns twice even where nothing declares it, so the slot stays in memory.
; options: --passes promote
; unchanged
declare void @may_jump()

define i32 @f(ptr %buffer) {
  %slot = alloca i32
  store i32 1, ptr %slot
  %again = call i32 @llvm.eh.sjlj.setjmp(ptr %buffer)
  %x = load i32, ptr %slot
  store i32 2, ptr %slot
  call void @may_jump()
  ret i32 %x
}
