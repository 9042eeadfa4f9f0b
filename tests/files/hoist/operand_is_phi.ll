; The product cannot rise above the join that makes its operand.
; options: --passes hoist
; check: join:
; check-next: phi
; check-next: mul i32 %z
; check-next: br i1 %d
; count: 1 mul
define void @f(i1 %c, i1 %d, i32 %x, i32 %y) {
entry:
  br i1 %c, label %side, label %join
side:
  br label %join
join:
  %z = phi i32 [ %x, %entry ], [ %y, %side ]
  br i1 %d, label %a, label %b
a:
  %a.v = mul i32 %z, 3
  ret void
b:
  %b.v = mul i32 %z, 3
  ret void
}
