; The loop gets a clone for the tag of its argument, which loses its check and the upper half of its word.
; check: define internal i32 @count.spec.{{\d+}}(i32
; check-not: @type_error
; check: define i32 @run(
declare void @type_error()

define i64 @count(i64 %n) noinline {
entry:
  br label %loop
loop:
  %left = phi i64 [ %n, %entry ], [ %boxed, %integer ]
  %tag = lshr i64 %left, 48
  %is.integer = icmp eq i64 %tag, 65529
  br i1 %is.integer, label %integer, label %fail
integer:
  %value = trunc i64 %left to i32
  %half = lshr i32 %value, 1
  %wide = zext i32 %half to i64
  %boxed = or i64 %wide, -1970324836974592
  %more = icmp ugt i32 %half, 9
  br i1 %more, label %loop, label %done
fail:
  call void @type_error()
  unreachable
done:
  ret i64 %boxed
}

define i32 @run(i32 %x) {
  %wide = zext i32 %x to i64
  %boxed = or i64 %wide, -1970324836974592
  %result = call i64 @count(i64 %boxed)
  %value = trunc i64 %result to i32
  ret i32 %value
}
