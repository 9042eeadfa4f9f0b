; No main: two functions to run or check on their own.
define i64 @power(i64 %base, i32 %exponent) {
entry:
  %done = icmp sle i32 %exponent, 0
  br i1 %done, label %one, label %more
one:
  ret i64 1
more:
  %half = lshr i32 %exponent, 1
  %square = mul i64 %base, %base
  %rest = call i64 @power(i64 %square, i32 %half)
  %odd = trunc i32 %exponent to i1
  %factor = select i1 %odd, i64 %base, i64 1
  %r = mul i64 %rest, %factor
  ret i64 %r
}

define i32 @halve(i32 %x) {
  %r = sdiv i32 %x, 2
  ret i32 %r
}
