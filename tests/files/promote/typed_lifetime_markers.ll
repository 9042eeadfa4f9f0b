; With typed pointers, a lifetime marker reaches its slot through a cast.
; options: --passes promote
; llvm: 14 22
; check: define
; check-next: ret [2 x i8] %x
declare void @llvm.lifetime.start.p0i8(i64, i8*)
declare void @llvm.lifetime.end.p0i8(i64, i8*)

define [2 x i8] @f([2 x i8] %x) {
  %slot = alloca [2 x i8]
  %cast = bitcast [2 x i8]* %slot to i8*
  call void @llvm.lifetime.start.p0i8(i64 2, i8* %cast)
  store [2 x i8] %x, [2 x i8]* %slot
  %v = load [2 x i8], [2 x i8]* %slot
  %first = getelementptr [2 x i8], [2 x i8]* %slot, i64 0, i64 0
  call void @llvm.lifetime.end.p0i8(i64 2, i8* %first)
  ret [2 x i8] %v
}
