; After `skip` the counter depends on run-time data. A general loop would need labels, which only the original has.
; options: --always run
; clones: 0
; count: 1 indirectbr
; count: 1 mul i32
@code = internal constant [5 x i8] c"\01\03\01\02\00"
@labels = internal constant [4 x ptr] [
  ptr blockaddress(@run, %done), ptr blockaddress(@run, %add),
  ptr blockaddress(@run, %triple), ptr blockaddress(@run, %skip)
]
@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)

define i32 @run(ptr %code, i32 %x) {
entry:
  br label %dispatch
dispatch:
  %pc = phi ptr [ %code, %entry ], [ %next, %add ], [ %next, %triple ], [ %to, %skip ]
  %acc = phi i32 [ %x, %entry ], [ %sum, %add ], [ %tripled, %triple ], [ %acc, %skip ]
  %next = getelementptr i8, ptr %pc, i64 1
  %op = load i8, ptr %pc
  %row = getelementptr ptr, ptr @labels, i8 %op
  %target = load ptr, ptr %row
  indirectbr ptr %target, [label %done, label %add, label %triple, label %skip]
add:
  %sum = add i32 %acc, 7
  br label %dispatch
triple:
  %tripled = mul i32 %acc, 3
  br label %dispatch
skip:
  %distance = urem i32 %acc, 3
  %to = getelementptr i8, ptr %next, i32 %distance
  br label %dispatch
done:
  ret i32 %acc
}

define i32 @main(i32 %argc) {
  %r0 = call i32 @run(ptr @code, i32 %argc)
  call i32 (ptr, ...) @printf(ptr @format, i32 %r0)
  ret i32 0
}
