; The arms compute the same values for opposite phis, as a forward and an inverse transform do. If they were
; emptied, LLVM would make a select of each phi, and so several tests of one.
; options: --passes hoist
; unchanged
define float @f(i1 %c, float %x, float %y) {
entry:
  br i1 %c, label %left, label %right
left:
  %l.product = fmul float %x, %y
  %l.sum = fadd float %x, %l.product
  %l.difference = fsub float %x, %l.product
  br label %join
right:
  %r.product = fmul float %x, %y
  %r.sum = fadd float %x, %r.product
  %r.difference = fsub float %x, %r.product
  br label %join
join:
  %first = phi float [ %l.sum, %left ], [ %r.difference, %right ]
  %second = phi float [ %l.difference, %left ], [ %r.sum, %right ]
  %ratio = fdiv float %first, %second
  ret float %ratio
}
