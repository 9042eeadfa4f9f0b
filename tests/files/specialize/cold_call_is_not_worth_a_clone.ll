; The profile says that one of two like calls never runs.
; clones: 1
; check: call i32 @divide(i32 %x, i32 3)
; check: call i32 @divide.spec.
define i32 @divide(i32 %x, i32 %by) noinline {
  %r = udiv i32 %x, %by
  ret i32 %r
}

define i32 @entry(i32 %x, i1 %c) {
entry:
  br i1 %c, label %rare, label %usual, !prof !{!"branch_weights", i32 0, i32 5000}
rare:
  %a = call i32 @divide(i32 %x, i32 3)
  ret i32 %a
usual:
  %b = call i32 @divide(i32 %x, i32 5)
  ret i32 %b
}
