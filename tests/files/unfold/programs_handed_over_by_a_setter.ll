; The interpreter finds its program in a variable. It tests for each one that the setter is given.
; check: define internal i32 @run(
; check: icmp eq ptr {{%\w+}}, @first
; check-not: switch
; check: add i32 {{%\w+}}, 7
; check-not: switch
; check: icmp eq ptr {{%\w+}}, @second
; check-not: switch
; check: mul i32 {{%\w+}}, 3
; check-next: mul i32
; check: switch i8
@first = internal constant [5 x i8] c"\01\02\01\03\00"
@second = internal constant [5 x i8] c"\02\02\01\03\00"
@program = internal global ptr null
@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)

define internal void @load(ptr %code) noinline {
  store ptr %code, ptr @program
  ret void
}

define internal i32 @run(i32 %x) {
entry:
  %code = load ptr, ptr @program
  br label %loop
loop:
  %pc = phi i64 [ 0, %entry ], [ %next, %add ], [ %next, %triple ], [ %to, %repeat ]
  %acc = phi i32 [ %x, %entry ], [ %sum, %add ], [ %tripled, %triple ], [ %acc, %repeat ]
  %next = add i64 %pc, 1
  %at = getelementptr i8, ptr %code, i64 %pc
  %op = load i8, ptr %at
  switch i8 %op, label %done [ i8 1, label %add i8 2, label %triple i8 3, label %repeat ]
add:
  %sum = add i32 %acc, 7
  br label %loop
triple:
  %tripled = mul i32 %acc, 3
  br label %loop
repeat:
  %small = icmp ult i32 %acc, 1000
  %to = select i1 %small, i64 0, i64 %next
  br label %loop
done:
  ret i32 %acc
}

define i32 @main(i32 %argc) {
  call void @load(ptr @first)
  %r0 = call i32 @run(i32 %argc)
  call i32 (ptr, ...) @printf(ptr @format, i32 %r0)
  call void @load(ptr @second)
  %r1 = call i32 @run(i32 %argc)
  call i32 (ptr, ...) @printf(ptr @format, i32 %r1)
  ret i32 0
}
