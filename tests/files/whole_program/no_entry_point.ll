; options: --whole-program
; error: an --export for each symbol
declare i32 @main()

define void @library() {
  ret void
}
