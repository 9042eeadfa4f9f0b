//! The functions that generated code may call. A program gets only those that it names.

/// Each leaves a condition about `%x` in `%holds`.
pub const TESTS: [&str; 8] = [
    "%bits = lshr i64 %x, 48\n  %holds = icmp eq i64 %bits, 65529",
    "%bits = and i64 %x, 7\n  %holds = icmp eq i64 %bits, 1",
    "%bits = trunc i64 %x to i32\n  %holds = icmp ne i32 %bits, 3",
    "%bits = ashr i64 %x, 32\n  %holds = icmp slt i64 %bits, 0",
    "%less = add i64 %x, -1\n  %bits = and i64 %x, %less\n  %holds = icmp eq i64 %bits, 0",
    "%holds = icmp eq i64 %x, 0",
    "%holds = icmp ult i64 %x, 8",
    "%holds = icmp sgt i64 %x, 2",
];

pub const DEFINITIONS: &[&str] = &[
    "@format = private constant [5 x i8] c\"%ld\\0A\\00\"",
    "@unknown = internal global i64 0",
    "@array = internal global [2 x ptr] zeroinitializer",
    "@frames = internal global ptr null",
    "@fresh = internal global ptr null",
    "@hook = internal global ptr @set",
    "@arena = internal global [512 x %object] zeroinitializer, align 16",
    "@cursor = internal global ptr getelementptr (%object, ptr @arena, i64 64)",
    "@nursery = internal global [512 x %object] zeroinitializer, align 16",
    "@next = internal global ptr @nursery",
    "declare i32 @printf(ptr, ...)",
    "declare void @exit(i32)",
    "declare noalias ptr @malloc(i64)",
    "declare noalias ptr @calloc(i64, i64)",
    "declare noalias ptr @realloc(ptr, i64)",
    "declare void @free(ptr)",
    "declare ptr @memchr(ptr, i32, i64)",
    "declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)",
    "declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)",
    "define internal ptr @checked(i64 %size) {
  %new = call ptr @malloc(i64 %size)
  %failed = icmp eq ptr %new, null
  br i1 %failed, label %stop, label %done
stop:
  call void @exit(i32 0)
  unreachable
done:
  ret ptr %new
}",
    "define internal ptr @with(ptr %allocate) {
  %new = call ptr %allocate(i64 32)
  store ptr null, ptr %new
  ret ptr %new
}",
    "define internal ptr @bump(i64 %size) {
  %new = load ptr, ptr @cursor
  %end = getelementptr i8, ptr %new, i64 %size
  store ptr %end, ptr @cursor
  %full = icmp ugt ptr %end, getelementptr (%object, ptr @arena, i64 500)
  br i1 %full, label %stop, label %done
stop:
  call void @exit(i32 0)
  unreachable
done:
  ret ptr %new
}",
    "define internal noalias ptr @promised(i64 %size) {
  %new = load ptr, ptr @next
  %end = getelementptr i8, ptr %new, i64 %size
  store ptr %end, ptr @next
  %full = icmp ugt ptr %end, getelementptr (%object, ptr @nursery, i64 500)
  br i1 %full, label %stop, label %done
stop:
  call void @exit(i32 0)
  unreachable
done:
  ret ptr %new
}",
    "define internal void @set(ptr %place, i64 %x) {
  store i64 %x, ptr %place
  ret void
}",
    "define internal void @initialize(ptr %self, i64 %a, i64 %b) {
  %at.a = getelementptr %object, ptr %self, i32 0, i32 1
  store i64 %a, ptr %at.a
  %at.b = getelementptr %object, ptr %self, i32 0, i32 2
  call void @set(ptr %at.b, i64 %b)
  ret void
}",
    "define internal void @peek() {
  %self = load ptr, ptr @fresh
  %at = getelementptr %object, ptr %self, i32 0, i32 1
  %a = load i64, ptr %at
  call i32 (ptr, ...) @printf(ptr @format, i64 %a)
  ret void
}",
    "define internal i64 @check(i64 %word) {
  %tag = and i64 %word, 7
  call i32 (ptr, ...) @printf(ptr @format, i64 %tag)
  ret i64 %word
}",
    "define internal i64 @op0(ptr %self, i64 %x) {
  %at = getelementptr %object, ptr %self, i32 0, i32 1
  %a = load i64, ptr %at
  %r = add i64 %x, %a
  ret i64 %r
}",
    "define internal i64 @op1(ptr %self, i64 %x) {
  %at = getelementptr %object, ptr %self, i32 0, i32 2
  %b = load i64, ptr %at
  %odd = or i64 %b, 1
  %r = urem i64 %x, %odd
  ret i64 %r
}",
    "define internal i64 @op2(ptr %self, i64 %x) {
  %r = xor i64 %x, 21
  ret i64 %r
}",
    "define internal i64 @op3(ptr %self, i64 %x) {
  %at = getelementptr %object, ptr %self, i32 0, i32 3
  %link = load ptr, ptr %at
  %is.last = icmp eq ptr %link, null
  %fuel = and i64 %x, 3
  %is.spent = icmp eq i64 %fuel, 0
  %ends = or i1 %is.last, %is.spent
  br i1 %ends, label %done, label %onward
onward:
  %code = load ptr, ptr %link
  %less = sub i64 %x, 1
  %inner = call i64 %code(ptr %link, i64 %less)
  %r = mul i64 %inner, 3
  ret i64 %r
done:
  ret i64 %x
}",
    "define internal i64 @op4(ptr %self, i64 %x) {
  %at = getelementptr %object, ptr %self, i32 0, i32 1
  %a = load i64, ptr %at
  store i64 %x, ptr %at
  ret i64 %a
}",
    "define internal ptr @box(i64 %a, i64 %b) {
  %new = call ptr @malloc(i64 16)
  store i64 %a, ptr %new
  %at = getelementptr i64, ptr %new, i64 1
  store i64 %b, ptr %at
  ret ptr %new
}",
    "define internal ptr @zeroed(i64 %a) {
  %new = call ptr @calloc(i64 2, i64 8)
  store i64 %a, ptr %new
  ret ptr %new
}",
    "define internal ptr @kept(i64 %a, i64 %b) {
  %new = call ptr @promised(i64 32)
  store i64 %a, ptr %new
  %at = getelementptr i64, ptr %new, i64 1
  store i64 %b, ptr %at
  ret ptr %new
}",
    "define internal i64 @open(ptr %box) {
  %a = load i64, ptr %box
  %at = getelementptr i64, ptr %box, i64 1
  %b = load i64, ptr %at
  %r = sub i64 %a, %b
  ret i64 %r
}",
    "define internal ptr @count(ptr %box, i64 %n) {
entry:
  %left = and i64 %n, 3
  %ends = icmp eq i64 %left, 0
  br i1 %ends, label %done, label %onward
onward:
  %a = call i64 @open(ptr %box)
  %next = call ptr @box(i64 %n, i64 %a)
  %less = sub i64 %n, 1
  %inner = call ptr @count(ptr %next, i64 %less)
  br label %done
done:
  %r = phi ptr [ %box, %entry ], [ %inner, %onward ]
  ret ptr %r
}",
];
