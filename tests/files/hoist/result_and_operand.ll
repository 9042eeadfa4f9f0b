; One arm hands the value to the phi, but the other computes on with it, so it needs a register anyway.
; options: --passes hoist
; check: entry:
; check-next: lshr i32 %x, 1
; check-next: br i1 %c
; count: 1 lshr
define i32 @f(i1 %c, i32 %x) {
entry:
  br i1 %c, label %left, label %right
left:
  %l = lshr i32 %x, 1
  %mixed = xor i32 %l, 40961
  br label %join
right:
  %r = lshr i32 %x, 1
  br label %join
join:
  %v = phi i32 [ %mixed, %left ], [ %r, %right ]
  ret i32 %v
}
