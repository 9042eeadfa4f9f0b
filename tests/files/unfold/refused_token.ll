; A token cannot go through a phi.
; options: --always run
; check-not: add i32 %x, 7
; check: switch i8
; check-not: add i32 %x, 7
@code = internal constant [6 x i8] c"\01\02\01\02\02\00"
declare i32 @__CxxFrameHandler3(...)
declare void @risky()

define i32 @run(ptr %code, i32 %x) personality ptr @__CxxFrameHandler3 {
entry:
  br label %loop
loop:
  %pc = phi i64 [ 0, %entry ], [ %next, %after ], [ %next, %second ]
  %acc = phi i32 [ %x, %entry ], [ %a, %after ], [ %b, %second ]
  %next = add i64 %pc, 1
  %at = getelementptr i8, ptr %code, i64 %pc
  %op = load i8, ptr %at
  switch i8 %op, label %done [ i8 1, label %first i8 2, label %second ]
first:
  invoke void @risky() to label %after unwind label %cleanup
cleanup:
  %pad = cleanuppad within none []
  cleanupret from %pad unwind to caller
after:
  %a = add i32 %acc, 7
  br label %loop
second:
  %b = mul i32 %acc, 3
  br label %loop
done:
  ret i32 %acc
}

define i32 @user(i32 %x) {
  %r = call i32 @run(ptr @code, i32 %x)
  ret i32 %r
}
