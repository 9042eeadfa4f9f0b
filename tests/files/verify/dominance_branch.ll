; A value of one arm does not exist after the join.
; error: 10: `%7` does not dominate this use: it is defined on line 7 in `%a`
define void @f(i1 %c, i32 %x, ptr %p) {
entry:
  br i1 %c, label %a, label %join
a:
  %7 = add i32 %x, 1
  br label %join
join:
  store i32 %7, ptr %p
  ret void
}
