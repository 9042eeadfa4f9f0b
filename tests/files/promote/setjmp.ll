; The second return of setjmp sees a store that no edge of the CFG brings to it.
; Only a slot that is settled before the call may be promoted.
; options: --passes promote
; count: 1 alloca
; check: %b = load i32, ptr %changes
; check-next: %sum = add i32 %x, %b
declare i32 @setjmp(ptr)
declare void @may_jump(ptr)

define i32 @f(ptr %buffer, i32 %x) {
entry:
  %settled = alloca i32
  %changes = alloca i32
  store i32 %x, ptr %settled
  store i32 1, ptr %changes
  %jumped = call i32 @setjmp(ptr %buffer)
  %first = icmp eq i32 %jumped, 0
  br i1 %first, label %try, label %catch
try:
  store i32 2, ptr %changes
  call void @may_jump(ptr %buffer)
  ret i32 0
catch:
  %a = load i32, ptr %settled
  %b = load i32, ptr %changes
  %sum = add i32 %a, %b
  ret i32 %sum
}
