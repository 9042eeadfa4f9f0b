; A constant for %mask settles the branch only when it is zero.
; clones: 1
; check: call void @masked(i1 true, i1 %x
; check: call void @masked.spec.{{\d+}}(
declare void @trace()

define void @masked(i1 %mask, i1 %x, i32 %n) noinline {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %go ]
  %both = and i1 %mask, %x
  br i1 %both, label %stop, label %go
stop:
  call void @trace()
  br label %go
go:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @main(i1 %x, i32 %n) {
  call void @masked(i1 true, i1 %x, i32 %n)
  call void @masked(i1 false, i1 %x, i32 %n)
  ret void
}
