; Nothing flows into or out of a noipa function, and it is not cloned.
; llvm: 23
; options: --force
; unchanged
declare void @sink(i32)

define internal i32 @opaque(i32 %k) noipa {
  call void @sink(i32 %k)
  ret i32 5
}

define i32 @main() {
  %r = call i32 @opaque(i32 1)
  ret i32 %r
}
