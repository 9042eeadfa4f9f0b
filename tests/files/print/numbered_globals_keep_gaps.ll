; Only deleting a numbered global renumbers the others.
; options: --whole-program
; check-not: @dead
; check: @5 = external global i32
; check: load i32, ptr @5
@5 = external global i32

define internal void @dead() {
  ret void
}

define i32 @main() {
  %x = load i32, ptr @5
  ret i32 %x
}
