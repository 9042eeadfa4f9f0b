; Assembly writes both globals, under names that are not plain words.
; options: --whole-program
; unchanged
@"a$b" = global i32 0
@"\01count" = global i32 0

define i32 @main() {
  call void asm sideeffect "incl a$$b(%rip); incl count(%rip)", "~{memory}"()
  %a = load i32, ptr @"a$b"
  %b = load i32, ptr @"\01count"
  %r = add i32 %a, %b
  ret i32 %r
}
