; LLVM 14 needs the substituted pointer to have the type of the value that it replaces.
; llvm: 14 22
; options: --passes propagate
; check: call void @sink(i8* bitcast (i32* @cell to i8*))
@cell = global i32 0
declare void @sink(i8*)

define internal void @pass(i32* %p) {
  %bytes = bitcast i32* %p to i8*
  call void @sink(i8* %bytes)
  ret void
}

define void @main() {
  call void @pass(i32* @cell)
  ret void
}
