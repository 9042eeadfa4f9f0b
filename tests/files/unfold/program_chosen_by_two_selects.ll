; The address and the length are chosen by one condition, so there are two programs and not four.
; check: define i32 @choose(
; count: 1 br i1
; count: 4 mul i32
; count: 0 select
; count: 0 switch
@short = internal constant [3 x i8] c"\01\02\01"
@long = internal constant [5 x i8] c"\02\02\01\02\01"
@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)

define internal i32 @run(ptr %code, i64 %length, i32 %x) {
entry:
  br label %loop
loop:
  %pc = phi i64 [ 0, %entry ], [ %next, %add ], [ %next, %triple ]
  %acc = phi i32 [ %x, %entry ], [ %sum, %add ], [ %tripled, %triple ]
  %has_more = icmp ult i64 %pc, %length
  br i1 %has_more, label %dispatch, label %done
dispatch:
  %next = add i64 %pc, 1
  %at = getelementptr i8, ptr %code, i64 %pc
  %op = load i8, ptr %at
  switch i8 %op, label %done [ i8 1, label %add i8 2, label %triple ]
add:
  %sum = add i32 %acc, 7
  br label %loop
triple:
  %tripled = mul i32 %acc, 3
  br label %loop
done:
  ret i32 %acc
}

define i32 @choose(i32 %x) {
  %is_one = icmp eq i32 %x, 1
  %code = select i1 %is_one, ptr @short, ptr @long
  %length = select i1 %is_one, i64 3, i64 5
  %r = call i32 @run(ptr %code, i64 %length, i32 %x)
  ret i32 %r
}

define i32 @main(i32 %argc) {
  %two = add i32 %argc, 1
  %r0 = call i32 @choose(i32 %argc)
  call i32 (ptr, ...) @printf(ptr @format, i32 %r0)
  %r1 = call i32 @choose(i32 %two)
  call i32 (ptr, ...) @printf(ptr @format, i32 %r1)
  ret i32 0
}
