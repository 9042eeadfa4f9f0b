; Once %count is a value, LLVM would decrement it on both paths, unless the first exit is already direct.
; options: --passes promote
; llvm: 14 22
; check: br i1 %small, label %second, label %done
; check: phi i1 [ %left, %second ]
; check: done:
; check-next: phi i32 [ %i, %join ], [ %i, %loop ]
define i32 @f(i32 %n) {
entry:
  %count = alloca i32
  store i32 5, i32* %count
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %join ]
  %next = add i32 %i, 1
  %small = icmp slt i32 %next, %n
  br i1 %small, label %second, label %join
second:
  %old = load i32, i32* %count
  %new = sub i32 %old, 1
  store i32 %new, i32* %count
  %left = icmp ne i32 %new, 0
  br label %join
join:
  %both = phi i1 [ false, %loop ], [ %left, %second ]
  br i1 %both, label %loop, label %done
done:
  %r = phi i32 [ %i, %join ]
  ret i32 %r
}
