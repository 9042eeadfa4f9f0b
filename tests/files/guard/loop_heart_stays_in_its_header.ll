; A fork would move the loop's convergence token out of the header, which LLVM rejects.
; options: --force
; llvm: 22
; unchanged
declare token @llvm.experimental.convergence.entry()
declare token @llvm.experimental.convergence.loop()
declare i32 @first(i32)
declare i32 @second(i32)
declare void @barrier() convergent

define i32 @f(i1 %which) convergent {
entry:
  %outer = call token @llvm.experimental.convergence.entry()
  %step = select i1 %which, ptr @first, ptr @second
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = call i32 %step(i32 %i)
  %heart = call token @llvm.experimental.convergence.loop() [ "convergencectrl"(token %outer) ]
  call void @barrier() [ "convergencectrl"(token %heart) ]
  %done = icmp eq i32 %next, 100
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %i
}
