; The constructor is evaluated round its loop, past a call whose result is unknown. It stays in the program.
; check: define i64 @run(
; check: call void @squares(
; check: ret i64 49
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
declare noalias ptr @malloc(i64)
declare double @cos(double)

define internal ptr @squares(i64 %count) noinline {
entry:
  %new = call ptr @malloc(i64 256)
  br label %fill
fill:
  %i = phi i64 [ 0, %entry ], [ %next, %fill ]
  %square = mul i64 %i, %i
  %at = getelementptr { i64, double }, ptr %new, i64 %i
  store i64 %square, ptr %at
  %x = uitofp i64 %i to double
  %y = call double @cos(double %x)
  %at.y = getelementptr { i64, double }, ptr %new, i64 %i, i32 1
  store double %y, ptr %at.y
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %count
  br i1 %more, label %fill, label %done
done:
  ret ptr %new
}

define i64 @run() {
  %table = call ptr @squares(i64 16)
  %at = getelementptr { i64, double }, ptr %table, i64 7
  %n = load i64, ptr %at
  ret i64 %n
}
