; Each call runs the hook, whatever the attributes promise of the body.
; options: --passes hoist
; unchanged
define i32 @same(i32 %x) nounwind willreturn readnone "instrument-function-exit-inlined"="__cyg_profile_func_exit" {
  ret i32 %x
}

define i32 @twice(i32 %x) {
  %a = call i32 @same(i32 %x)
  %b = call i32 @same(i32 %x)
  %sum = add i32 %a, %b
  ret i32 %sum
}
