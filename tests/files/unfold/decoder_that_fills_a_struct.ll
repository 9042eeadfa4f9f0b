; The opcode, the operand and the next counter come back through `sret`, from a helper that is `noinline`.
; check: define internal i32 @run.spec.
; check-not: {{switch|call|load i8}}
; check: add i32 {{%\w+}}, 7
; check-not: {{switch|call|load i8}}
; check: define i32 @main(
%Instruction = type { i8, i32, ptr }

@code = internal constant [8 x i8] c"\01\07\02\03\03\04\00\00"
@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)

define internal void @decode(ptr sret(%Instruction) %out, ptr %pc) noinline {
  %op = load i8, ptr %pc
  store i8 %op, ptr %out
  %byte_at = getelementptr i8, ptr %pc, i64 1
  %byte = load i8, ptr %byte_at
  %operand = zext i8 %byte to i32
  %operand_at = getelementptr %Instruction, ptr %out, i32 0, i32 1
  store i32 %operand, ptr %operand_at
  %next = getelementptr i8, ptr %pc, i64 2
  %next_at = getelementptr %Instruction, ptr %out, i32 0, i32 2
  store ptr %next, ptr %next_at
  ret void
}

define i32 @run(ptr %code, i32 %x) {
entry:
  %decoded = alloca %Instruction
  br label %loop
loop:
  %pc = phi ptr [ %code, %entry ], [ %next, %add ], [ %next, %multiply ], [ %to, %repeat ]
  %acc = phi i32 [ %x, %entry ], [ %sum, %add ], [ %product, %multiply ], [ %acc, %repeat ]
  call void @decode(ptr sret(%Instruction) %decoded, ptr %pc)
  %op = load i8, ptr %decoded
  %operand_at = getelementptr %Instruction, ptr %decoded, i32 0, i32 1
  %operand = load i32, ptr %operand_at
  %next_at = getelementptr %Instruction, ptr %decoded, i32 0, i32 2
  %next = load ptr, ptr %next_at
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

define i32 @main(i32 %argc) {
  %r0 = call i32 @run(ptr @code, i32 %argc)
  call i32 (ptr, ...) @printf(ptr @format, i32 %r0)
  ret i32 0
}
