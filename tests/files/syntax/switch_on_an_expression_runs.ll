; A case may be a constant expression, which the interpreter must evaluate.
; llvm: 14 22
declare i32 @putchar(i32)

define i32 @main() {
  %two = add i32 1, 1
  switch i32 %two, label %end [ i32 add (i32 1, i32 1), label %found ]
found:
  %c = call i32 @putchar(i32 10)
  br label %end
end:
  ret i32 0
}
