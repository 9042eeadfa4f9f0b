; %k stays 1 only because the edge that would change it is never taken.
; options: --passes propagate
; check: ret i32 1
declare i1 @more()

define i32 @f() {
entry:
  br label %loop
loop:
  %k = phi i32 [ 1, %entry ], [ %k, %keep ], [ 2, %change ]
  %same = icmp eq i32 %k, 1
  br i1 %same, label %keep, label %change
change:
  br label %loop
keep:
  %more = call i1 @more()
  br i1 %more, label %loop, label %done
done:
  ret i32 %k
}
