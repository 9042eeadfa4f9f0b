; Undef and poison may be taken to be 5. A branch on undef alone is left for LLVM to judge.
; options: --passes propagate
; check: ret i32 6
; check: br i1 undef
define i32 @merged(i32 %way) {
entry:
  %overflow = add nsw i32 2147483647, 1
  switch i32 %way, label %done [ i32 0, label %a
                                 i32 1, label %b ]
a:
  br label %done
b:
  br label %done
done:
  %v = phi i32 [ undef, %entry ], [ 5, %a ], [ %overflow, %b ]
  %r = add i32 %v, 1
  ret i32 %r
}

define i32 @alone() {
  br i1 undef, label %a, label %b
a:
  ret i32 1
b:
  ret i32 2
}
