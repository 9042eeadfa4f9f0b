; A name with a `$` is not kept for sharing some of its words with one that assembly has.
; options: --whole-program
; check: @"count$1" = global
; check-not: count$2
module asm "incl count$1(%rip)"
@"count$1" = global i32 0
@"count$2" = global i32 0

define i32 @main() {
  ret i32 0
}
