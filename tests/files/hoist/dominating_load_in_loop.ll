; The store of one trip comes before the load of the next.
; options: --passes hoist
; unchanged
define i32 @f(i1 %c, ptr %p, ptr %q) {
entry:
  %first = load i32, ptr %p
  br label %loop
loop:
  %again = load i32, ptr %p
  store i32 0, ptr %q
  br i1 %c, label %loop, label %done
done:
  ret i32 %again
}
