; Position-independent code keeps the distances between labels. Added to their base, they are labels again.
; check: define internal i32 @run.spec.
; check-not: indirectbr
; check: [[SUM:%\w+]] = add i32 {{%\w+}}, 7
; check-next: mul i32 [[SUM]], 3
; check-not: indirectbr
@code = internal constant [5 x i8] c"\01\02\01\03\00"
@distances = internal constant [4 x i32] [
  i32 0,
  i32 trunc (i64 sub (i64 ptrtoint (ptr blockaddress(@run, %add) to i64),
                      i64 ptrtoint (ptr blockaddress(@run, %done) to i64)) to i32),
  i32 trunc (i64 sub (i64 ptrtoint (ptr blockaddress(@run, %triple) to i64),
                      i64 ptrtoint (ptr blockaddress(@run, %done) to i64)) to i32),
  i32 trunc (i64 sub (i64 ptrtoint (ptr blockaddress(@run, %repeat) to i64),
                      i64 ptrtoint (ptr blockaddress(@run, %done) to i64)) to i32)
]
@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)

define i32 @run(ptr %code, i32 %x) {
entry:
  br label %dispatch
dispatch:
  %pc = phi ptr [ %code, %entry ], [ %next, %add ], [ %next, %triple ], [ %to, %repeat ]
  %acc = phi i32 [ %x, %entry ], [ %sum, %add ], [ %tripled, %triple ], [ %acc, %repeat ]
  %next = getelementptr i8, ptr %pc, i64 1
  %op = load i8, ptr %pc
  %row = getelementptr i32, ptr @distances, i8 %op
  %distance = load i32, ptr %row
  %wide = sext i32 %distance to i64
  %target = getelementptr i8, ptr blockaddress(@run, %done), i64 %wide
  indirectbr ptr %target, [label %done, label %add, label %triple, label %repeat]
add:
  %sum = add i32 %acc, 7
  br label %dispatch
triple:
  %tripled = mul i32 %acc, 3
  br label %dispatch
repeat:
  %small = icmp ult i32 %acc, 1000
  %to = select i1 %small, ptr %code, ptr %next
  br label %dispatch
done:
  ret i32 %acc
}

define i32 @main(i32 %argc) {
  %r0 = call i32 @run(ptr @code, i32 %argc)
  call i32 (ptr, ...) @printf(ptr @format, i32 %r0)
  ret i32 0
}
