; Constant expressions and spellings that later versions dropped.
; command: fmt
; llvm: 14
; check: define cc 10 i32 @f(i32* %p) {
; check: store i8** getelementptr inbounds ({ [2 x i8*] }, { [2 x i8*] }* @table, i32 0, inrange i32 0, i32 1), i8*** undef
; check: call void asm sideeffect "", ""()
; check: call void null(i32* %p)
; check: ret i32 select (i1 icmp ult (i32* @a, i32* @b), i32 udiv exact (i32 ptrtoint (i32* @a to i32), i32 4), i32 extractvalue ({ i32 } { i32 1 }, 0))
@a = global i32 0
@b = global i32 0
@table = constant { [2 x i8*] } zeroinitializer
@byte = alias i8, bitcast (i32* @a to i8*)

define cc10 i32 @f(i32* %p) {
  store i8** getelementptr inbounds ({[2 x i8*]}, {[2 x i8*]}* @table, i32 0, inrange i32 0, i32 1), i8*** undef
  call ccc void asm sideeffect "", ""()
  call cc 0 void null(i32* %p)
  ret i32 select (i1 icmp ult (i32* @a, i32* @b),
                  i32 udiv exact (i32 ptrtoint (i32* @a to i32), i32 4),
                  i32 extractvalue ({i32} {i32 1}, 0))
}
