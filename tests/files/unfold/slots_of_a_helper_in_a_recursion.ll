; Inlined, the helper's slots would be in every frame of the recursion. The program prints 80004.
; check: call void @helper(
@code = internal constant [8 x i8] c"\02\02\03\01\02\02\04\00"
@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)

define weak void @use(ptr %a, ptr %b) {
  ret void
}

define internal void @helper(ptr %state) {
  %a = alloca [1000 x i8]
  %b = alloca [1000 x i8]
  store i32 0, ptr %state
  call void @use(ptr %a, ptr %b)
  ret void
}

define i32 @run(i32 %depth) {
entry:
  %state = alloca [2 x i32]
  br label %loop
loop:
  %at = phi ptr [ @code, %entry ], [ %next, %recurse ], [ %next, %deeper ], [ %next, %count ], [ %next, %help ]
  %acc = phi i32 [ 0, %entry ], [ %acc, %recurse ], [ %sum, %deeper ], [ %more, %count ], [ %acc, %help ]
  %next = getelementptr i8, ptr %at, i64 1
  %op = load i8, ptr %at
  switch i8 %op, label %done [ i8 1, label %recurse i8 2, label %count i8 3, label %help ]
recurse:
  %ends = icmp eq i32 %depth, 0
  br i1 %ends, label %loop, label %deeper
deeper:
  %less = sub i32 %depth, 1
  %inner = call i32 @run(i32 %less)
  %sum = add i32 %acc, %inner
  br label %loop
count:
  %more = add i32 %acc, 1
  br label %loop
help:
  call void @helper(ptr %state)
  br label %loop
done:
  ret i32 %acc
}

define i32 @main(i32 %argc) {
  %depth = mul i32 %argc, 20000
  %r = call i32 @run(i32 %depth)
  call i32 (ptr, ...) @printf(ptr @format, i32 %r)
  ret i32 0
}
