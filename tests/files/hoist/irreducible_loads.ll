; Each entry of the cycle is also reached after the store of the other.
; options: --passes hoist
; unchanged
define void @f(i1 %c, ptr %p, ptr %q) {
entry:
  br i1 %c, label %a, label %b
a:
  %a.v = load i32, ptr %p
  store i32 1, ptr %q
  br label %b
b:
  %b.v = load i32, ptr %p
  store i32 2, ptr %q
  br i1 %c, label %a, label %out
out:
  ret void
}
