; LLVM 14 wants numbered globals without gaps, in unchanged functions too.
; llvm: 14 22
; options: --passes propagate
; check: @0 = internal global i32 2
; check: store i32 %x, i32* @0
@0 = internal global i32 1
@1 = internal global i32 2

define void @set(i32 %x) {
  store i32 %x, i32* @1
  ret void
}
