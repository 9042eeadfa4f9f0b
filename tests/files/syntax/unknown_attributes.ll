; Attributes and conventions of a later LLVM are kept.
; command: fmt
; check: define latercc onresult i32 @f(i32 onparam(1, 2) %x) onfunction #0 {
; check-next: %y = call latercc onresult i32 @f(i32 onargument 1) oncall
define latercc onresult i32 @f(i32 onparam(1, 2) %x) onfunction #0 {
  %y = call latercc onresult i32 @f(i32 onargument 1) oncall
  ret i32 %y
}

attributes #0 = { ingroup(a: b) }
