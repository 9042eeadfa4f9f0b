; An invoke that throws has no result, even where the two paths meet again.
; error: 13: the `invoke` on line 8 defines it only on its edge to `%done`
declare i32 @personality(...)
declare i32 @g()

define i32 @f(i1 %c) personality ptr @personality {
entry:
  %r = invoke i32 @g() to label %done unwind label %pad
pad:
  %e = landingpad { ptr, i32 } cleanup
  br label %done
done:
  ret i32 %r
}
