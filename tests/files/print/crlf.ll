; New text ends its lines as the input does.
; options: --force
; clones: 1
; check-not: {{(?s:[^\r])\n}}
define internal i32 @scale(i32 %x, i32 %by) {
  %y = mul i32 %x, %by
  ret i32 %y
}

define i32 @f(i32 %x) {
  %a = call i32 @scale(i32 %x, i32 3)
  %b = call i32 @scale(i32 %a, i32 %x)
  ret i32 %b
}
