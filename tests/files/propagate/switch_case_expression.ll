; LLVM folds a constant expression as it reads it, so one may be a case.
; check: ret i32 30
; check-not: switch
define i32 @f() {
  switch i32 3, label %other [
    i32 trunc (i64 4294967298 to i32), label %two
    i32 add (i32 1, i32 2), label %three
  ]
two:
  ret i32 20
three:
  ret i32 30
other:
  ret i32 0
}
