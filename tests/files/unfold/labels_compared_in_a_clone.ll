; The clones hand the original's labels to @count. Nothing calls the original, so LLVM would delete its blocks
; and make those labels equal.
; clones: 2
; count: 1 @llvm.compiler.used = appending global [1 x ptr] [ptr @run], section "llvm.metadata"
; count: 1 indirectbr
@code = internal constant [5 x i8] c"\01\02\02\03\00"
@other = internal constant [4 x i8] c"\02\01\03\00"
@labels = internal constant [4 x ptr] [
  ptr blockaddress(@run, %done), ptr blockaddress(@run, %add),
  ptr blockaddress(@run, %triple), ptr blockaddress(@run, %repeat)
]
@last = global ptr null
@repeats = global i32 0
@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)

define void @count(ptr %label) noinline optnone {
  %last = load ptr, ptr @last
  store ptr %label, ptr @last
  %is_same = icmp eq ptr %label, %last
  %one = zext i1 %is_same to i32
  %old = load i32, ptr @repeats
  %new = add i32 %old, %one
  store i32 %new, ptr @repeats
  ret void
}

define internal i32 @run(ptr %code, i32 %x) noinline {
entry:
  br label %dispatch
dispatch:
  %pc = phi ptr [ %code, %entry ], [ %next, %add ], [ %next, %triple ], [ %to, %repeat ]
  %acc = phi i32 [ %x, %entry ], [ %sum, %add ], [ %tripled, %triple ], [ %acc, %repeat ]
  %next = getelementptr i8, ptr %pc, i64 1
  %op = load i8, ptr %pc
  %row = getelementptr ptr, ptr @labels, i8 %op
  %target = load ptr, ptr %row
  call void @count(ptr %target)
  indirectbr ptr %target, [label %done, label %add, label %triple, label %repeat]
add:
  %sum = add i32 %acc, 7
  br label %dispatch
triple:
  %tripled = mul i32 %acc, 3
  br label %dispatch
repeat:
  %small = icmp ult i32 %acc, 1000
  %to = select i1 %small, ptr %code, ptr %next
  br label %dispatch
done:
  ret i32 %acc
}

define i32 @main(i32 %argc) {
  %r0 = call i32 @run(ptr @code, i32 %argc)
  call i32 (ptr, ...) @printf(ptr @format, i32 %r0)
  %r1 = call i32 @run(ptr @other, i32 %argc)
  call i32 (ptr, ...) @printf(ptr @format, i32 %r1)
  %repeats = load i32, ptr @repeats
  call i32 (ptr, ...) @printf(ptr @format, i32 %repeats)
  ret i32 0
}
