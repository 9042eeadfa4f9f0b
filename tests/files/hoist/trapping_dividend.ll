; The dividend divides by zero if the symbol is absent, and the call may exit first.
; options: --passes hoist
; llvm: 14
; unchanged
@weak = extern_weak global i8

declare void @stop()

define i64 @f(i1 %c) {
  br i1 %c, label %left, label %right
left:
  call void @stop()
  %a = udiv i64 udiv (i64 1, i64 ptrtoint (i8* @weak to i64)), 3
  ret i64 %a
right:
  %b = udiv i64 udiv (i64 1, i64 ptrtoint (i8* @weak to i64)), 3
  ret i64 %b
}
