; The select is 5 or poison, so 5 may replace it. Frozen, it could be anything, and callers must not assume 5.
; options: --passes propagate
; check: %frozen = freeze i32 5
; check-next: ret i32 %frozen
define i32 @f(i1 %c) {
  %five = select i1 %c, i32 5, i32 5
  %frozen = freeze i32 %five
  ret i32 %frozen
}
