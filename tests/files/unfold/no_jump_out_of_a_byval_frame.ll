; The copy of the argument is in the frame of @run. If the handlers took that frame's place, the `tail` call
; in @halt would be given a part of the frame that it is allowed to free.
; options: --force
; check: define internal i32 @run.spec.
; check: = call i32 @finish(ptr %acc_at)
@code = internal constant [5 x i8] c"\01\02\01\03\00"
@handlers = internal constant [4 x ptr] [ptr @halt, ptr @add, ptr @triple, ptr @repeat]
declare i32 @finish(ptr)

define internal i32 @halt(ptr %pc, ptr %acc_at) {
  %result = tail call i32 @finish(ptr %acc_at)
  ret i32 %result
}

define internal i32 @add(ptr %pc, ptr %acc_at) {
  %acc = load i32, ptr %acc_at
  %sum = add i32 %acc, 7
  store i32 %sum, ptr %acc_at
  %next = getelementptr i8, ptr %pc, i64 1
  %op = load i8, ptr %next
  %row = getelementptr ptr, ptr @handlers, i8 %op
  %handler = load ptr, ptr %row
  %result = tail call i32 %handler(ptr %next, ptr %acc_at)
  ret i32 %result
}

define internal i32 @triple(ptr %pc, ptr %acc_at) {
  %acc = load i32, ptr %acc_at
  %tripled = mul i32 %acc, 3
  store i32 %tripled, ptr %acc_at
  %next = getelementptr i8, ptr %pc, i64 1
  %op = load i8, ptr %next
  %row = getelementptr ptr, ptr @handlers, i8 %op
  %handler = load ptr, ptr %row
  %result = tail call i32 %handler(ptr %next, ptr %acc_at)
  ret i32 %result
}

define internal i32 @repeat(ptr %pc, ptr %acc_at) {
  %acc = load i32, ptr %acc_at
  %small = icmp ult i32 %acc, 1000
  %distance = select i1 %small, i64 -3, i64 1
  %next = getelementptr i8, ptr %pc, i64 %distance
  %op = load i8, ptr %next
  %row = getelementptr ptr, ptr @handlers, i8 %op
  %handler = load ptr, ptr %row
  %result = tail call i32 %handler(ptr %next, ptr %acc_at)
  ret i32 %result
}

define i32 @run(ptr %code, ptr byval(i32) %acc_at) {
  %op = load i8, ptr %code
  %row = getelementptr ptr, ptr @handlers, i8 %op
  %handler = load ptr, ptr %row
  %result = call i32 %handler(ptr %code, ptr %acc_at)
  ret i32 %result
}

define i32 @user(ptr %acc_at) {
  %r = call i32 @run(ptr @code, ptr byval(i32) %acc_at)
  ret i32 %r
}
