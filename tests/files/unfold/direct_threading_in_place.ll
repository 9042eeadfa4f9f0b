; The labels lose their blocks, and LLVM would make them all 1. @count compares them, so each gets its own number.
; clones: 0
; check: @code = internal constant
; check: [ptr inttoptr (i32 1048576 to ptr), ptr inttoptr (i32 1048577 to ptr), ptr inttoptr (i32 1048577 to ptr),
; check: ptr inttoptr (i32 1048578 to ptr), ptr inttoptr (i32 1048579 to ptr)]
; count: 0 indirectbr
; count: 0 blockaddress
@code = internal constant [5 x ptr] [
  ptr blockaddress(@run, %add), ptr blockaddress(@run, %triple), ptr blockaddress(@run, %triple),
  ptr blockaddress(@run, %repeat), ptr blockaddress(@run, %done)
]
@last = internal global ptr null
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

define i32 @run(i32 %x) {
entry:
  br label %dispatch
dispatch:
  %pc = phi ptr [ @code, %entry ], [ %next, %add ], [ %next, %triple ], [ %to, %repeat ]
  %acc = phi i32 [ %x, %entry ], [ %sum, %add ], [ %tripled, %triple ], [ %acc, %repeat ]
  %next = getelementptr ptr, ptr %pc, i64 1
  %target = load ptr, ptr %pc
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
  %to = select i1 %small, ptr @code, ptr %next
  br label %dispatch
done:
  ret i32 %acc
}

define i32 @main(i32 %argc) {
  %r0 = call i32 @run(i32 %argc)
  call i32 (ptr, ...) @printf(ptr @format, i32 %r0)
  %repeats = load i32, ptr @repeats
  call i32 (ptr, ...) @printf(ptr @format, i32 %repeats)
  ret i32 0
}
