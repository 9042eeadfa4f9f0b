; Everything here is odd, and read by some LLVM.
; options: --passes promote
; llvm: 22
; unchanged
declare i32 @g(i32)
declare i32 @personality(...)

; Unreachable code needs no order, and its edges take nothing from an invoke's.
define i32 @unreachable() personality ptr @personality {
entry:
  %r = invoke i32 @g(i32 0) to label %loop unwind label %pad
loop:
  %v = phi i32 [ %r, %entry ], [ %r, %loop ], [ %self, %dead ]
  br label %loop
dead:
  %none = phi i32
  %early = add i32 %self, %r
  %self = add i32 %self, 1
  br label %loop
pad:
  %e = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %e
}

; The result of a callbr exists on its indirect edges too.
define i32 @indirect_result() {
  %r = callbr i32 asm "", "=r,!i"() to label %a [label %b]
a:
  ret i32 0
b:
  ret i32 %r
}

; Pointees are not checked, nor is a call against its callee.
define i64 @pointees(i8* %p) {
  %v = load i32, i8* %p
  %r = call i64 @g(ptr %p, i32 %v)
  ret i64 %r
}

; LLVM folds constants before it looks at them.
define void @folded(ptr %p, i32 %x) {
entry:
  %field = getelementptr { i8, i8 }, ptr %p, i32 0, i32 trunc (i64 1 to i32)
  switch i32 %x, label %done [ i32 3, label %done ]
done:
  %v = phi <2 x i8> [ zeroinitializer, %entry ], [ <i8 0, i8 0>, %entry ]
  ret void
}
