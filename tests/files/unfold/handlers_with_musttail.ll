; Each `musttail` call becomes a jump, so the guest's loop is a loop in one function.
; clones: 1
; check: define internal i32 @run.spec.
; check-not: call
; check: phi i32
; check-next: add i32 {{%\w+}}, 7
; check-next: mul i32
; check-not: call
; check: = musttail call i32 @halt(
; check-next: ret i32
@code = internal constant [5 x i8] c"\01\02\01\03\00"
@handlers = internal constant [4 x ptr] [ptr @halt, ptr @add, ptr @triple, ptr @repeat]
@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)

define internal i32 @halt(ptr %pc, i32 %acc) {
  ret i32 %acc
}

define internal i32 @add(ptr %pc, i32 %acc) {
  %sum = add i32 %acc, 7
  %next = getelementptr i8, ptr %pc, i64 1
  %op = load i8, ptr %next
  %row = getelementptr ptr, ptr @handlers, i8 %op
  %handler = load ptr, ptr %row
  %result = musttail call i32 %handler(ptr %next, i32 %sum)
  ret i32 %result
}

define internal i32 @triple(ptr %pc, i32 %acc) {
  %tripled = mul i32 %acc, 3
  %next = getelementptr i8, ptr %pc, i64 1
  %op = load i8, ptr %next
  %row = getelementptr ptr, ptr @handlers, i8 %op
  %handler = load ptr, ptr %row
  %result = musttail call i32 %handler(ptr %next, i32 %tripled)
  ret i32 %result
}

define internal i32 @repeat(ptr %pc, i32 %acc) {
  %small = icmp ult i32 %acc, 1000
  %distance = select i1 %small, i64 -3, i64 1
  %next = getelementptr i8, ptr %pc, i64 %distance
  %op = load i8, ptr %next
  %row = getelementptr ptr, ptr @handlers, i8 %op
  %handler = load ptr, ptr %row
  %result = musttail call i32 %handler(ptr %next, i32 %acc)
  ret i32 %result
}

define i32 @run(ptr %code, i32 %x) {
  %op = load i8, ptr %code
  %row = getelementptr ptr, ptr @handlers, i8 %op
  %handler = load ptr, ptr %row
  %result = musttail call i32 %handler(ptr %code, i32 %x)
  ret i32 %result
}

define i32 @main(i32 %argc) {
  %r0 = call i32 @run(ptr @code, i32 %argc)
  call i32 (ptr, ...) @printf(ptr @format, i32 %r0)
  ret i32 0
}
