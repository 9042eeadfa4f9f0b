; Behind a phi that merges two copies of the call, LLVM would find no accumulator.
; options: --force
; clones: 0
; count: 1 call i32 @f(
define i32 @f(i32 %n, i32 %k) {
entry:
  %is_done = icmp eq i32 %n, 0
  br i1 %is_done, label %done, label %again
again:
  %quotient = udiv i32 %n, %k
  %is_odd = trunc i32 %n to i1
  %next = select i1 %is_odd, i32 3, i32 7
  %fewer = sub i32 %n, 1
  %rest = call i32 @f(i32 %fewer, i32 %next)
  %sum = add i32 %rest, %quotient
  ret i32 %sum
done:
  ret i32 0
}
