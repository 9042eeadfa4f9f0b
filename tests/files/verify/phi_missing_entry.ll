; A phi covers every predecessor.
; error: 9: no entry for `%"a b"`, which is a predecessor of `%join`
define void @f(i1 %c, i32 %x, ptr %p) {
entry:
  br i1 %c, label %"a b", label %join
"a b":
  br label %join
join:
  %v = phi i32 [ 0, %entry ]
  ret void
}
