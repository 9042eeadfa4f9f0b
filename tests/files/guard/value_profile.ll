; A profile names its targets by a hash. The commonest is tested, and the counts become branch weights.
; check: icmp eq ptr %f, @dbl
; check-next: !prof !{!"branch_weights", i32 9000, i32 1000}
; check: call i32 %f(i32 %x){{$}}
; count: 1 icmp eq
define i32 @inc(i32 %x) {
  %r = add i32 %x, 1
  ret i32 %r
}

define i32 @dbl(i32 %x) {
  %r = shl i32 %x, 1
  ret i32 %r
}

define i32 @apply(ptr %f, i32 %x) {
  %r = call i32 %f(i32 %x), !prof !0
  ret i32 %r
}

!0 = !{!"VP", i32 0, i64 10000, i64 -3932275997612483786, i64 9000, i64 -2814426013038043185, i64 50}
