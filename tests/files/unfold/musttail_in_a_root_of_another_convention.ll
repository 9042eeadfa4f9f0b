; @run does not have the convention of the handlers, so the `musttail` call in @halt cannot stay one there.
; options: --force
; check: define internal void @run.spec.
; check-not: musttail
; check: tail call swifttailcc void %
; check-not: musttail
@code = internal constant [5 x i8] c"\01\02\01\03\00"
@handlers = internal constant [4 x ptr] [ptr @halt, ptr @add, ptr @triple, ptr @repeat]
@hook = external global ptr

define internal swifttailcc void @halt(ptr %pc, ptr %acc_at) {
  %hook = load ptr, ptr @hook
  musttail call swifttailcc void %hook(ptr %pc, ptr %acc_at)
  ret void
}

define internal swifttailcc void @add(ptr %pc, ptr %acc_at) {
  %acc = load i32, ptr %acc_at
  %sum = add i32 %acc, 7
  store i32 %sum, ptr %acc_at
  %next = getelementptr i8, ptr %pc, i64 1
  %op = load i8, ptr %next
  %row = getelementptr ptr, ptr @handlers, i8 %op
  %handler = load ptr, ptr %row
  musttail call swifttailcc void %handler(ptr %next, ptr %acc_at)
  ret void
}

define internal swifttailcc void @triple(ptr %pc, ptr %acc_at) {
  %acc = load i32, ptr %acc_at
  %tripled = mul i32 %acc, 3
  store i32 %tripled, ptr %acc_at
  %next = getelementptr i8, ptr %pc, i64 1
  %op = load i8, ptr %next
  %row = getelementptr ptr, ptr @handlers, i8 %op
  %handler = load ptr, ptr %row
  musttail call swifttailcc void %handler(ptr %next, ptr %acc_at)
  ret void
}

define internal swifttailcc void @repeat(ptr %pc, ptr %acc_at) {
  %acc = load i32, ptr %acc_at
  %small = icmp ult i32 %acc, 1000
  %distance = select i1 %small, i64 -3, i64 1
  %next = getelementptr i8, ptr %pc, i64 %distance
  %op = load i8, ptr %next
  %row = getelementptr ptr, ptr @handlers, i8 %op
  %handler = load ptr, ptr %row
  musttail call swifttailcc void %handler(ptr %next, ptr %acc_at)
  ret void
}

define void @run(ptr %code, ptr %acc_at) {
  %op = load i8, ptr %code
  %row = getelementptr ptr, ptr @handlers, i8 %op
  %handler = load ptr, ptr %row
  tail call swifttailcc void %handler(ptr %code, ptr %acc_at)
  ret void
}

define void @user(ptr %acc_at) {
  call void @run(ptr @code, ptr %acc_at)
  ret void
}
