; The bounds of `inrange` are integers like any other, and LLVM cuts them to the width of an index.
; options: --force
; llvm: 22
; clones: 1
; count: 2 inrange(s0xF8, u0x10)
; count: 2 inrange(-8, 18446744073709551624)
@table = global [4 x ptr] zeroinitializer
declare void @use(i32, ptr, ptr)

define void @f(i32 %k) {
  call void @use(i32 %k, ptr getelementptr inrange(s0xF8, u0x10) (i8, ptr @table, i64 8),
                 ptr getelementptr inrange(-8, 18446744073709551624) (i8, ptr @table, i64 8))
  ret void
}

define void @user() {
  call void @f(i32 1)
  ret void
}
