; As a simple front end writes it: every symbol external, every variable in a stack slot.
; With --whole-program, the test of %negate leaves the loop and the general @sum goes.
@format = constant [7 x i8] c"%d %d\0A\00"

declare i32 @printf(ptr, ...)

define i32 @sum(i32 %n, i1 %negate) noinline {
entry:
  %flag = alloca i1
  %total = alloca i32
  %i = alloca i32
  store i1 %negate, ptr %flag
  store i32 0, ptr %total
  store i32 %n, ptr %i
  br label %loop
loop:
  %term = load i32, ptr %i
  %old = load i32, ptr %total
  %negative = load i1, ptr %flag
  br i1 %negative, label %subtract, label %add
subtract:
  %less = sub i32 %old, %term
  store i32 %less, ptr %total
  br label %step
add:
  %more = add i32 %old, %term
  store i32 %more, ptr %total
  br label %step
step:
  %next = sub i32 %term, 1
  store i32 %next, ptr %i
  %again = icmp sgt i32 %next, 0
  br i1 %again, label %loop, label %done
done:
  %result = load i32, ptr %total
  ret i32 %result
}

define i32 @main(i32 %argc) {
  %n = mul i32 %argc, 10
  %a = call i32 @sum(i32 %n, i1 false)
  %b = call i32 @sum(i32 %n, i1 true)
  %printed = call i32 (ptr, ...) @printf(ptr @format, i32 %a, i32 %b)
  ret i32 0
}
