; A phi has an entry for each repeated edge and for each unreachable one. Unreachable code
; may store a value before it loads it, and a cycle may have two entries.
; options: --passes promote
; count: 1 phi
; check: %slot = phi i32 [ 1, %entry ], [ 1, %entry ], [ 2, %a ], [ undef, %dead ]
; check: ret i32 %slot
define i32 @f(i32 %x, i1 %c) {
entry:
  %slot = alloca i32
  store i32 1, ptr %slot
  switch i32 %x, label %a [ i32 0, label %b i32 1, label %b ]
a:
  store i32 2, ptr %slot
  br label %b
b:
  br i1 %c, label %a, label %done
dead:
  store i32 %circular, ptr %slot
  %circular = load i32, ptr %slot
  br label %b
done:
  %v = load i32, ptr %slot
  ret i32 %v
}
