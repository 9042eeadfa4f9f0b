; The depth is a divisor, and stops at 4. From 100 it would take too many clones.
; clones: 4
; check: call i32 @level(i32 %x, i32 100)
define i32 @level(i32 %x, i32 %depth) {
entry:
  %stop = icmp eq i32 %depth, 4
  br i1 %stop, label %done, label %loop
loop:
  %i = phi i32 [ %x, %entry ], [ %j, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %part = urem i32 %i, %depth
  %more = add i32 %sum, %part
  %j = lshr i32 %i, 1
  %again = icmp ne i32 %j, 0
  br i1 %again, label %loop, label %deeper
deeper:
  %next = add i32 %depth, 1
  %wrapped = and i32 %next, 127
  %r = call i32 @level(i32 %more, i32 %wrapped)
  ret i32 %r
done:
  ret i32 %x
}

define i32 @entry(i32 %x) {
  %a = call i32 @level(i32 %x, i32 1)
  %b = call i32 @level(i32 %x, i32 100)
  %r = add i32 %a, %b
  ret i32 %r
}
