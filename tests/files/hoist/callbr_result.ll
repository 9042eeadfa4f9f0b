; Both successors use the result, which does not exist before the `callbr`.
; options: --passes hoist
; unchanged
define void @f() {
entry:
  %z = callbr i32 asm "", "=r,!i"() to label %a [label %b]
a:
  %a.v = mul i32 %z, 3
  ret void
b:
  %b.v = mul i32 %z, 3
  ret void
}
