; A phi names the block that branches, not the one where its value was computed.
; error: 9: an entry for `%entry`, which is not a predecessor of `%join`
define void @f(i1 %c, i32 %x, ptr %p) {
entry:
  br label %a
a:
  br label %join
join:
  %v = phi i32 [ 0, %entry ]
  ret void
}
