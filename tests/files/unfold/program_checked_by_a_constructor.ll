; The machine has its program only if a check passes, which decodes into a slot. The good program is unfolded,
; and the bad one is still refused.
; check: define i32 @main(
; check-not: {{switch|@good|@execute}}
; check: add i32 {{%\w+}}, 7
; check-not: {{switch|@good|@execute}}
%Machine = type { i1, ptr }

@good = internal constant [8 x i8] c"\01\07\02\03\03\04\00\00"
@bad = internal constant [8 x i8] c"\01\07\09\03\03\04\00\00"
@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)

define internal void @decode(ptr %out, ptr %code, i64 %pc) noinline {
  %at = getelementptr i8, ptr %code, i64 %pc
  %op = load i8, ptr %at
  store i8 %op, ptr %out
  ret void
}

define internal i32 @check(ptr %code) noinline {
entry:
  %decoded = alloca i8
  br label %loop
loop:
  %pc = phi i64 [ 0, %entry ], [ %next, %valid ]
  call void @decode(ptr %decoded, ptr %code, i64 %pc)
  %op = load i8, ptr %decoded
  switch i8 %op, label %invalid [ i8 0, label %end i8 1, label %valid i8 2, label %valid i8 3, label %valid ]
valid:
  %next = add i64 %pc, 2
  br label %loop
invalid:
  %place = trunc i64 %pc to i32
  call i32 (ptr, ...) @printf(ptr @format, i32 %place)
  ret i32 1
end:
  ret i32 0
}

define internal void @create(ptr %machine, ptr %code) noinline {
entry:
  %error = call i32 @check(ptr %code)
  %is_valid = icmp eq i32 %error, 0
  store i1 %is_valid, ptr %machine
  br i1 %is_valid, label %keep, label %done
keep:
  %field = getelementptr %Machine, ptr %machine, i32 0, i32 1
  store ptr %code, ptr %field
  br label %done
done:
  ret void
}

define internal i32 @execute(ptr %machine, i32 %x) noinline {
entry:
  %field = getelementptr %Machine, ptr %machine, i32 0, i32 1
  %code = load ptr, ptr %field
  br label %loop
loop:
  %pc = phi ptr [ %code, %entry ], [ %next, %add ], [ %next, %multiply ], [ %to, %repeat ]
  %acc = phi i32 [ %x, %entry ], [ %sum, %add ], [ %product, %multiply ], [ %acc, %repeat ]
  %op = load i8, ptr %pc
  %byte_at = getelementptr i8, ptr %pc, i64 1
  %byte = load i8, ptr %byte_at
  %operand = zext i8 %byte to i32
  %next = getelementptr i8, ptr %pc, i64 2
  switch i8 %op, label %done [ i8 1, label %add i8 2, label %multiply i8 3, label %repeat ]
add:
  %sum = add i32 %acc, %operand
  br label %loop
multiply:
  %product = mul i32 %acc, %operand
  br label %loop
repeat:
  %small = icmp ult i32 %acc, 1000
  %distance = sub i32 0, %operand
  %back = getelementptr i8, ptr %pc, i32 %distance
  %to = select i1 %small, ptr %back, ptr %next
  br label %loop
done:
  ret i32 %acc
}

define i32 @run_all(ptr %code, i32 %x) noinline {
entry:
  %machine = alloca %Machine
  call void @create(ptr %machine, ptr %code)
  %is_valid = load i1, ptr %machine
  br i1 %is_valid, label %run, label %refuse
run:
  %result = call i32 @execute(ptr %machine, i32 %x)
  ret i32 %result
refuse:
  ret i32 -1
}

define i32 @main(i32 %argc) {
  %is_alone = icmp eq i32 %argc, 1
  %first = select i1 %is_alone, ptr @good, ptr @bad
  %a = call i32 @run_all(ptr %first, i32 %argc)
  call i32 (ptr, ...) @printf(ptr @format, i32 %a)
  %b = call i32 @run_all(ptr @bad, i32 %argc)
  call i32 (ptr, ...) @printf(ptr @format, i32 %b)
  ret i32 0
}
