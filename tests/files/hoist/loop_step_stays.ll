; The code after the loop takes one more step. Merged at the test, the old and the new count would both be live in
; every trip.
; options: --passes hoist
; unchanged
declare i1 @more(i32)
declare void @visit(i32)

define i32 @f() {
entry:
  br label %test
test:
  %count = phi i32 [ 0, %entry ], [ %next, %body ]
  %c = call i1 @more(i32 %count)
  br i1 %c, label %body, label %done
body:
  call void @visit(i32 %count)
  %next = add i32 %count, 1
  br label %test
done:
  %total = add i32 %count, 1
  ret i32 %total
}
