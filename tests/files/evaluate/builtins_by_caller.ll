; Each caller says for itself which names are the C library's, also in a call that is evaluated.
; check: @allows(
; check-next: ret i64 3
; check: @forbids_another(
; check-next: ret i64 3
; check: @forbids_it(
; check-next: call i64 @strlen(
; check: @forbids_all(
; check-next: call i64 @strlen(
; check: @main(
; check-next: call i64 @in_a_loop
target triple = "x86_64-pc-linux-gnu"
@text = private constant [4 x i8] c"abc\00"
declare i64 @strlen(ptr)

define i64 @allows() {
  %n = call i64 @strlen(ptr @text)
  ret i64 %n
}

define i64 @forbids_another() "no-builtin-strlen_s" {
  %n = call i64 @strlen(ptr @text)
  ret i64 %n
}

define i64 @forbids_it() "no-builtin-strlen" {
  %n = call i64 @strlen(ptr @text)
  ret i64 %n
}

define i64 @forbids_all() "no-builtins" {
  %n = call i64 @strlen(ptr @text)
  ret i64 %n
}

define i64 @in_a_loop() "no-builtins" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %n = call i64 @strlen(ptr @text)
  %next = add i64 %i, 1
  %goes_on = icmp ult i64 %i, %n
  br i1 %goes_on, label %loop, label %done
done:
  ret i64 %i
}

define i64 @main() {
  %r = call i64 @in_a_loop()
  ret i64 %r
}
