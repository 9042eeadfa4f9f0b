; LLVM unrolls the loop and folds each coefficient, so a clone that binds only the length would lose much of the gain.
; clones: 2
@box = internal constant [4 x i32] [i32 1, i32 1, i32 1, i32 1]
@edge = internal constant [4 x i32] [i32 -1, i32 0, i32 0, i32 1]

define i32 @dot(ptr %kernel, ptr %data, i64 %length) noinline {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %k = getelementptr i32, ptr %kernel, i64 %i
  %coefficient = load i32, ptr %k
  %d = getelementptr i32, ptr %data, i64 %i
  %datum = load i32, ptr %d
  %product = mul i32 %coefficient, %datum
  %more = add i32 %sum, %product
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %length
  br i1 %again, label %loop, label %done
done:
  ret i32 %more
}

define i32 @both(ptr %data) {
  %a = call i32 @dot(ptr @box, ptr %data, i64 4)
  %b = call i32 @dot(ptr @edge, ptr %data, i64 4)
  %r = xor i32 %a, %b
  ret i32 %r
}
