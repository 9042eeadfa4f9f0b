; A box goes round a recursion and is only read, so its fields are passed and returned, and nothing is allocated.
; options: --passes shrink
; llvm: 14 22
; check: define internal { i64 } @halve(i64
; count: 0 call i8* @malloc
; count: 0 call void @free
declare noalias i8* @malloc(i64)
declare void @free(i8*)

define internal i64* @box(i64 %n) {
  %bytes = call i8* @malloc(i64 8)
  %new = bitcast i8* %bytes to i64*
  store i64 %n, i64* %new
  ret i64* %new
}

define internal i64* @halve(i64* %box) {
entry:
  %n = load i64, i64* %box
  %is.small = icmp ult i64 %n, 10
  br i1 %is.small, label %done, label %more
more:
  %bytes = bitcast i64* %box to i8*
  call void @free(i8* %bytes)
  %half = lshr i64 %n, 1
  %next = call i64* @box(i64 %half)
  %inner = call i64* @halve(i64* %next)
  br label %done
done:
  %result = phi i64* [ %box, %entry ], [ %inner, %more ]
  ret i64* %result
}

define i64 @run(i64 %n) {
  %box = call i64* @box(i64 %n)
  %result = call i64* @halve(i64* %box)
  %r = load i64, i64* %result
  ret i64 %r
}
