; Copies from and to other memory become loads and stores with the right pointees and alignment.
; options: --passes promote
; check-not: alloca
; check: load i32, i32* {{%\w+}}, align 4
; check: load i32 (i32)*, i32 (i32)** {{%\w+}}, align 8
; check: define void @make
; check-not: alloca
; check: store i32 (i32)* %f, i32 (i32)** {{%\w+}}, align 1
; llvm: 14 22
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
%options = type { i32, i32, i32 (i32)* }
declare void @llvm.memcpy.p0i8.p0i8.i64(i8*, i8*, i64, i1)

define i32 @use(i8* %from) {
  %s = alloca %options
  %bytes = bitcast %options* %s to i8*
  call void @llvm.memcpy.p0i8.p0i8.i64(i8* align 8 %bytes, i8* align 16 %from, i64 16, i1 false)
  %s.x = getelementptr %options, %options* %s, i32 0, i32 1
  %x = load i32, i32* %s.x
  %s.f = getelementptr %options, %options* %s, i32 0, i32 2
  %f = load i32 (i32)*, i32 (i32)** %s.f
  %s.raw = bitcast i32 (i32)** %s.f to i32 (i8)**
  %g = load i32 (i8)*, i32 (i8)** %s.raw
  %r = call i32 %f(i32 %x)
  call i32 %g(i8 0)
  ret i32 %r
}

define void @make(i8* %to, i32 (i32)* %f) {
  %s = alloca %options
  %s.f = getelementptr %options, %options* %s, i32 0, i32 2
  store i32 (i32)* %f, i32 (i32)** %s.f
  %bytes = bitcast %options* %s to i8*
  call void @llvm.memcpy.p0i8.p0i8.i64(i8* %to, i8* %bytes, i64 16, i1 false)
  ret void
}
