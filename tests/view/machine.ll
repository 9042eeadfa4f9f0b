; Calls, phis, slots, a switch and constant tables, for the evaluator.
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"

%step = type { i8, ptr, i16 }

@steps = internal constant [3 x %step] [
  %step { i8 -3, ptr @mix, i16 1000 },
  %step { i8 7, ptr @scale, i16 -2 },
  %step { i8 1, ptr @fibonacci, i16 9 }
]
@text = private constant [6 x i8] c"view\FF\00"
@counts = internal global { i8, [2 x i64] } zeroinitializer

define internal i64 @mix(i64 %x, i64 %y) {
  %at = urem i64 %x, 6
  %place = getelementptr inbounds [6 x i8], ptr @text, i64 0, i64 %at
  %byte = load i8, ptr %place
  %wide = zext i8 %byte to i64
  %less = sub i64 %y, %wide
  %r = xor i64 %x, %less
  ret i64 %r
}

define internal i64 @scale(i64 %x, i64 %y) {
  %low = trunc i64 %x to i16
  %wide = sext i16 %low to i64
  %third = sdiv i64 %wide, 3
  %negative = icmp slt i64 %third, 0
  %factor = select i1 %negative, i64 %y, i64 5
  %r = mul i64 %third, %factor
  ret i64 %r
}

; %a reads the %b of the round before.
define internal i64 @fibonacci(i64 %x, i64 %rounds) {
entry:
  br label %loop
loop:
  %b = phi i64 [ 1, %entry ], [ %sum, %loop ]
  %a = phi i64 [ %x, %entry ], [ %b, %loop ]
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = add i64 %a, %b
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %rounds
  br i1 %again, label %loop, label %done
done:
  ret i64 %a
}

define internal i64 @repeat(ptr %step, ptr %count, i64 %times, i64 %x) {
entry:
  %slot = alloca i64
  store i64 %x, ptr %slot
  %finished = icmp eq i64 %times, 0
  br i1 %finished, label %done, label %again
again:
  %bias = load i8, ptr %step
  %function.place = getelementptr %step, ptr %step, i32 0, i32 1
  %function = load ptr, ptr %function.place
  %operand.place = getelementptr %step, ptr %step, i32 0, i32 2
  %operand = load i16, ptr %operand.place
  %operand.wide = sext i16 %operand to i64
  %bias.wide = sext i8 %bias to i64
  %y = call i64 %function(i64 %x, i64 %operand.wide)
  %old = load i64, ptr %count
  %new = add i64 %old, %bias.wide
  store i64 %new, ptr %count
  %z = add i64 %y, %new
  %left = sub i64 %times, 1
  %r = call i64 @repeat(ptr %step, ptr %count, i64 %left, i64 %z)
  store i64 %r, ptr %slot
  br label %done
done:
  %result = load i64, ptr %slot
  ret i64 %result
}

define i64 @run(i64 %x) {
entry:
  %times = urem i64 %x, 5
  %choice = and i64 %x, 3
  %count = getelementptr { i8, [2 x i64] }, ptr @counts, i32 0, i32 1, i32 1
  switch i64 %choice, label %any [ i64 0, label %first  i64 2, label %second ]
first:
  %a = call i64 @repeat(ptr @steps, ptr %count, i64 %times, i64 %x)
  ret i64 %a
second:
  %step = getelementptr %step, ptr @steps, i64 1
  %b = call i64 @repeat(ptr %step, ptr %count, i64 %times, i64 %x)
  ret i64 %b
any:
  %which = urem i64 %x, 3
  %chosen = getelementptr [3 x %step], ptr @steps, i64 0, i64 %which
  %c = call i64 @repeat(ptr %chosen, ptr %count, i64 %times, i64 %x)
  ret i64 %c
}
