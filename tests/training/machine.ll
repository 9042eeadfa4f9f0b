; An interpreter whose guest is its first argument. The second is the number of trips of the guest's loop.
; `version1.profile` was recorded from this file, and must go on matching it.
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

@format = private constant [4 x i8] c"%u\0A\00"

declare i32 @printf(ptr, ...)
declare i32 @atoi(ptr)

define internal void @run(ptr %code, i32 %trips) noinline {
entry:
  br label %loop
loop:
  %pc = phi ptr [ %code, %entry ], [ %next, %increment ], [ %next, %triple ], [ %next, %mix ], [ %next, %print ], [ %next, %open ], [ %target, %close ]
  %sum = phi i32 [ 0, %entry ], [ %more, %increment ], [ %tripled, %triple ], [ %mixed, %mix ], [ %sum, %print ], [ %sum, %open ], [ %sum, %close ]
  %mark = phi ptr [ %code, %entry ], [ %mark, %increment ], [ %mark, %triple ], [ %mark, %mix ], [ %mark, %print ], [ %next, %open ], [ %mark, %close ]
  %left = phi i32 [ %trips, %entry ], [ %left, %increment ], [ %left, %triple ], [ %left, %mix ], [ %left, %print ], [ %left, %open ], [ %fewer, %close ]
  %op = load i8, ptr %pc
  %next = getelementptr inbounds i8, ptr %pc, i64 1
  %low = and i8 %op, 127
  %wide = zext i8 %low to i32
  switch i32 %wide, label %halt [
    i32 105, label %increment
    i32 100, label %triple
    i32 120, label %mix
    i32 112, label %print
    i32 91, label %open
    i32 93, label %close
  ]
increment:
  %more = add i32 %sum, 1
  br label %loop
triple:
  %tripled = mul i32 %sum, 3
  br label %loop
mix:
  %high = lshr i32 %sum, 3
  %mixed = xor i32 %sum, %high
  br label %loop
print:
  call i32 (ptr, ...) @printf(ptr @format, i32 %sum)
  br label %loop
open:
  br label %loop
close:
  %fewer = sub i32 %left, 1
  %again = icmp sgt i32 %fewer, 0
  %target = select i1 %again, ptr %mark, ptr %next
  br label %loop
halt:
  ret void
}

define i32 @main(i32 %argc, ptr %argv) {
  %first = getelementptr ptr, ptr %argv, i64 1
  %code = load ptr, ptr %first
  %second = getelementptr ptr, ptr %argv, i64 2
  %digits = load ptr, ptr %second
  %trips = call i32 @atoi(ptr %digits)
  call void @run(ptr %code, i32 %trips)
  ret i32 0
}
