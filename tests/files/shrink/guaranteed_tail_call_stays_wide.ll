; A cast between the call and its `ret` would make the recursion take stack.
; options: --passes shrink
; unchanged
define internal tailcc i64 @count.spec.1(i32 %n, i64 %sum) {
  %done = icmp eq i32 %n, 0
  br i1 %done, label %out, label %more
out:
  ret i64 %sum
more:
  %low = trunc i64 %sum to i32
  %next = add i32 %low, 3
  %wide = zext i32 %next to i64
  %left = sub i32 %n, 1
  %r = tail call tailcc i64 @count.spec.1(i32 %left, i64 %wide)
  ret i64 %r
}

define i32 @run(i32 %n, i64 %start) {
  %r = call tailcc i64 @count.spec.1(i32 %n, i64 %start)
  %low = trunc i64 %r to i32
  ret i32 %low
}
