; LLVM would make a jump of the call in @leave, which may lead back to @run. Once the slot of @print has
; escaped in the same frame, it does so only if the call is marked `tail`.
; options: --force
; check: define internal i32 @run.spec.
; check: alloca
; check: call void @write(
; check: = tail call i32
@code = internal constant [5 x i8] c"\01\02\09\01\00"
@handlers = internal constant [3 x ptr] [ptr @leave, ptr @add, ptr @show]
@loaded = external global [16 x i8]
declare void @write(ptr)

define internal void @print(ptr %pc, i32 %acc) {
  %buffer = alloca [24 x i8]
  %operand_at = getelementptr i8, ptr %pc, i64 1
  %operand = load i8, ptr %operand_at
  %low = trunc i32 %acc to i8
  %letter = add i8 %low, %operand
  store i8 %letter, ptr %buffer
  call void @write(ptr %buffer)
  ret void
}

define internal i32 @leave(ptr %pc, i32 %acc) {
  %op = load i8, ptr @loaded
  %row = getelementptr ptr, ptr @handlers, i8 %op
  %handler = load ptr, ptr %row
  %result = call i32 %handler(ptr @loaded, i32 %acc)
  ret i32 %result
}

define internal i32 @add(ptr %pc, i32 %acc) {
  %sum = add i32 %acc, 7
  %next = getelementptr i8, ptr %pc, i64 1
  %op = load i8, ptr %next
  %row = getelementptr ptr, ptr @handlers, i8 %op
  %handler = load ptr, ptr %row
  %result = call i32 %handler(ptr %next, i32 %sum)
  ret i32 %result
}

define internal i32 @show(ptr %pc, i32 %acc) {
  call void @print(ptr %pc, i32 %acc)
  %next = getelementptr i8, ptr %pc, i64 2
  %op = load i8, ptr %next
  %row = getelementptr ptr, ptr @handlers, i8 %op
  %handler = load ptr, ptr %row
  %result = call i32 %handler(ptr %next, i32 %acc)
  ret i32 %result
}

define i32 @run(ptr %code, i32 %x) {
  %op = load i8, ptr %code
  %row = getelementptr ptr, ptr @handlers, i8 %op
  %handler = load ptr, ptr %row
  %result = call i32 %handler(ptr %code, i32 %x)
  ret i32 %result
}

define i32 @user(i32 %x) {
  %r = call i32 @run(ptr @code, i32 %x)
  ret i32 %r
}
