; None of these slots is a plain register.
; options: --passes promote
; unchanged
declare void @take(ptr)

define void @f(i32 %n) {
  %escapes = alloca i32
  call void @take(ptr %escapes)
  %volatile = alloca i32
  store volatile i32 1, ptr %volatile
  %atomic = alloca i32
  store atomic i32 1, ptr %atomic seq_cst, align 4
  %punned = alloca i32
  store float 1.0, ptr %punned
  %counted = alloca i32, i32 %n
  store i32 1, ptr %counted
  %itself = alloca ptr
  store ptr %itself, ptr %itself
  %error = alloca swifterror ptr
  store ptr null, ptr %error
  ret void
}
