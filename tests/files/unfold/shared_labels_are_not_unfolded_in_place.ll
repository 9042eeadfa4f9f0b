; The linker may pair this table with another module's copy of @run, which jumps through it.
; options:
; options: --force
; check: @labels = linkonce_odr constant
; check-not: inttoptr
; check: define linkonce_odr i32 @run(
; check: indirectbr
; count: 4 blockaddress(@run,
@code = internal constant [5 x i8] c"\01\02\01\03\00"
@labels = linkonce_odr constant [4 x ptr] [
  ptr blockaddress(@run, %done), ptr blockaddress(@run, %add),
  ptr blockaddress(@run, %triple), ptr blockaddress(@run, %repeat)
]
@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)

define linkonce_odr i32 @run(i32 %x) {
entry:
  br label %dispatch
dispatch:
  %pc = phi ptr [ @code, %entry ], [ %next, %add ], [ %next, %triple ], [ %to, %repeat ]
  %acc = phi i32 [ %x, %entry ], [ %sum, %add ], [ %tripled, %triple ], [ %acc, %repeat ]
  %next = getelementptr i8, ptr %pc, i64 1
  %op = load i8, ptr %pc
  %row = getelementptr ptr, ptr @labels, i8 %op
  %target = load ptr, ptr %row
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
  ret i32 0
}
