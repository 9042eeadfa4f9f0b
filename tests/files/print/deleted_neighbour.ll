; What stood on the same line as a deleted function must not end up in the comment before it.
; options: --whole-program
; check-not: @dead
; check: define i32 @main()
declare void @used() ; a comment
define internal void @dead() { ret void }define i32 @main() {
  call void @used()
  ret i32 0
}
