; LLVM 14 needs no attribute on a coroutine. Its body has no ret, yet the call returns.
; llvm: 14
; options: --force
; check: br i1 %done, label %yes, label %no
declare token @llvm.coro.id.retcon(i32, i32, i8*, i8*, i8*, i8*)
declare i8* @llvm.coro.begin(token, i8*)
declare i1 @llvm.coro.suspend.retcon.i1(...)
declare i1 @llvm.coro.end(i8*, i1)
declare i8* @resume(i8*, i1)
declare i8* @allocate(i32)
declare void @release(i8*)

define internal i8* @generate(i8* %buffer) {
  %id = call token @llvm.coro.id.retcon(i32 8, i32 8, i8* %buffer, i8* bitcast (i8* (i8*, i1)* @resume to i8*), i8* bitcast (i8* (i32)* @allocate to i8*), i8* bitcast (void (i8*)* @release to i8*))
  %frame = call i8* @llvm.coro.begin(token %id, i8* null)
  %unwind = call i1 (...) @llvm.coro.suspend.retcon.i1()
  %ended = call i1 @llvm.coro.end(i8* %frame, i1 false)
  unreachable
}

define i32 @main(i8* %buffer) {
  %next = call i8* @generate(i8* %buffer)
  %done = icmp eq i8* %next, null
  br i1 %done, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 42
}
