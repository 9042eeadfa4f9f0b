; options: --whole-program --export opne
; error: --export `opne` matches no function
define i32 @main() {
  ret i32 0
}
