; Guards that would not pay: a call that is not hot, a caller that wants to be small, a target that
; will not be inlined or that makes a call of its own, and too many candidates, in a loop and
; in a recursion.
; unchanged
@hook = global ptr @inc
@kept_hook = global ptr @kept
@wrapper_hook = global ptr @wrapper
@hooks = global [3 x ptr] [ptr @inc, ptr @dbl, ptr @same]
@pair = global [2 x ptr] [ptr @inc, ptr @dbl]
declare i32 @outside(i32)

define internal i32 @inc(i32 %x) {
  %r = add i32 %x, 1
  ret i32 %r
}

define internal i32 @dbl(i32 %x) {
  %r = shl i32 %x, 1
  ret i32 %r
}

define i32 @same(i32 %x) {
  ret i32 %x
}

define i32 @kept(i32 %x) noinline {
  ret i32 %x
}

define i32 @wrapper(i32 %x) {
  %r = call i32 @outside(i32 %x)
  ret i32 %r
}

define i32 @recursion(i32 %n) {
entry:
  %p = getelementptr [2 x ptr], ptr @pair, i32 0, i32 %n
  %f = load ptr, ptr %p
  %x = call i32 %f(i32 %n)
  %stop = icmp eq i32 %x, 0
  br i1 %stop, label %done, label %again
again:
  %y = call i32 @recursion(i32 %x)
  br label %done
done:
  ret i32 %x
}

define i32 @once(i32 %x) {
  %f = load ptr, ptr @hook
  %r = call i32 %f(i32 %x)
  ret i32 %r
}

define i32 @small() optsize {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %j, %loop ]
  %x = phi i32 [ 1, %entry ], [ %y, %loop ]
  %f = load ptr, ptr @hook
  %y = call i32 %f(i32 %x)
  %j = add i32 %i, 1
  %more = icmp ult i32 %j, 5
  br i1 %more, label %loop, label %done
done:
  ret i32 %y
}

define i32 @others() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %j, %loop ]
  %x = phi i32 [ 1, %entry ], [ %y, %loop ]
  %f = load ptr, ptr @kept_hook
  %a = call i32 %f(i32 %x)
  %g = load ptr, ptr @wrapper_hook
  %b = call i32 %g(i32 %a)
  %p = getelementptr [3 x ptr], ptr @hooks, i32 0, i32 %i
  %h = load ptr, ptr %p
  %y = call i32 %h(i32 %b)
  %j = add i32 %i, 1
  %more = icmp ult i32 %j, 5
  br i1 %more, label %loop, label %done
done:
  ret i32 %y
}
