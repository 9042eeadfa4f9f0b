; The back end inlines @small, and then divides by a constant anyway.
; clones: 1
; check: call i32 @small(i32 %x, i32 7)
; check: call i32 @kept.spec.
define i32 @small(i32 %x, i32 %by) {
  %r = udiv i32 %x, %by
  ret i32 %r
}

define i32 @kept(i32 %x, i32 %by) noinline {
  %r = udiv i32 %x, %by
  ret i32 %r
}

define i32 @entry(i32 %x) {
  %a = call i32 @small(i32 %x, i32 7)
  %b = call i32 @kept(i32 %a, i32 7)
  ret i32 %b
}
