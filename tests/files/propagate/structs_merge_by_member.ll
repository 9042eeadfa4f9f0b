; The first member agrees and the second does not. A member that may be undef is not taken through freeze.
; options: --passes propagate
; check: call void @sink(i32 1, i32 %second, i32 %frozen)
declare void @sink(i32, i32, i32)

define void @f(i1 %c) {
entry:
  br i1 %c, label %other, label %done
other:
  br label %done
done:
  %pair = phi { i32, i32 } [ { i32 1, i32 2 }, %entry ], [ { i32 1, i32 3 }, %other ]
  %maybe = phi { i32, i32 } [ { i32 4, i32 5 }, %entry ], [ undef, %other ]
  %first = extractvalue { i32, i32 } %pair, 0
  %second = extractvalue { i32, i32 } %pair, 1
  %open = extractvalue { i32, i32 } %maybe, 0
  %frozen = freeze i32 %open
  call void @sink(i32 %first, i32 %second, i32 %frozen)
  ret void
}
