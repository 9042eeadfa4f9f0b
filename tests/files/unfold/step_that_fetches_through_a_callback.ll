; The loop only calls @step. The program, the counter and the function that reads a byte are fields of the machine.
; check: define internal i32 @run.spec.
; check-not: {{switch|call|load i8}}
; check: add i32 {{%\w+}}, 7
; check-not: {{switch|call|load i8}}
; check: define i32 @main(
%Machine = type { ptr, ptr, i64, i32 }

@code = internal constant [5 x i8] c"\01\02\01\03\00"
@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)

define internal i8 @read(ptr %memory, i64 %address) {
  %at = getelementptr i8, ptr %memory, i64 %address
  %byte = load i8, ptr %at
  ret i8 %byte
}

define internal i1 @step(ptr %machine) {
entry:
  %memory_at = getelementptr %Machine, ptr %machine, i32 0, i32 1
  %pc_at = getelementptr %Machine, ptr %machine, i32 0, i32 2
  %acc_at = getelementptr %Machine, ptr %machine, i32 0, i32 3
  %read = load ptr, ptr %machine
  %memory = load ptr, ptr %memory_at
  %pc = load i64, ptr %pc_at
  %next = add i64 %pc, 1
  store i64 %next, ptr %pc_at
  %op = call i8 %read(ptr %memory, i64 %pc)
  %acc = load i32, ptr %acc_at
  switch i8 %op, label %halt [ i8 1, label %add i8 2, label %triple i8 3, label %repeat ]
add:
  %sum = add i32 %acc, 7
  store i32 %sum, ptr %acc_at
  ret i1 true
triple:
  %tripled = mul i32 %acc, 3
  store i32 %tripled, ptr %acc_at
  ret i1 true
repeat:
  %small = icmp ult i32 %acc, 1000
  %to = select i1 %small, i64 0, i64 %next
  store i64 %to, ptr %pc_at
  ret i1 true
halt:
  ret i1 false
}

define i32 @run(ptr %code, i32 %x) {
entry:
  %machine = alloca %Machine
  %memory_at = getelementptr %Machine, ptr %machine, i32 0, i32 1
  %pc_at = getelementptr %Machine, ptr %machine, i32 0, i32 2
  %acc_at = getelementptr %Machine, ptr %machine, i32 0, i32 3
  store ptr @read, ptr %machine
  store ptr %code, ptr %memory_at
  store i64 0, ptr %pc_at
  store i32 %x, ptr %acc_at
  br label %loop
loop:
  %goes_on = call i1 @step(ptr %machine)
  br i1 %goes_on, label %loop, label %done
done:
  %acc = load i32, ptr %acc_at
  ret i32 %acc
}

define i32 @main(i32 %argc) {
  %r0 = call i32 @run(ptr @code, i32 %argc)
  call i32 (ptr, ...) @printf(ptr @format, i32 %r0)
  ret i32 0
}
