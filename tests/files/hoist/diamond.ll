; Both arms compute one value, so the branch does, and every use gets the kept copy.
; options: --passes hoist
; check: entry:
; check-next: [[V:%\w+]] = mul i32 %x, %y
; check-next: br i1 %c
; check: phi i32 [ [[V]], %left ], [ [[V]], %right ]
; count: 1 mul i32 %x, %y
define i32 @f(i1 %c, i32 %x, i32 %y) {
entry:
  br i1 %c, label %left, label %right
left:
  %l = mul i32 %x, %y
  br label %join
right:
  %r = mul i32 %x, %y
  br label %join
join:
  %v = phi i32 [ %l, %left ], [ %r, %right ]
  ret i32 %v
}
