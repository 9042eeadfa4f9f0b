; Small structs travel as integers and first-class aggregates. Padding and floats are among the bits.
; options: --passes promote
; check-not: alloca
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
%mixed = type { i8, i16, float }
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
@format = private constant [5 x i8] c"%ld\0A\00"
declare i32 @printf(ptr, ...)

define void @show(i64 %x) {
  call i32 (ptr, ...) @printf(ptr @format, i64 %x)
  ret void
}

define i64 @pack(i8 %a, i16 %b, float %c) {
  %s = alloca %mixed, align 8
  store i8 %a, ptr %s
  %s.b = getelementptr %mixed, ptr %s, i32 0, i32 1
  store i16 %b, ptr %s.b
  %s.c = getelementptr %mixed, ptr %s, i32 0, i32 2
  store float %c, ptr %s.c
  %bits = load i64, ptr %s
  ret i64 %bits
}

define { i64, i16 } @unpack(i64 %bits) {
  %s = alloca %mixed, align 8
  %result = alloca { i64, i16 }
  store i64 %bits, ptr %s
  %whole = load %mixed, ptr %s
  %b = extractvalue %mixed %whole, 1
  %c = extractvalue %mixed %whole, 2
  %number = fptosi float %c to i64
  store i64 %number, ptr %result
  %result.b = getelementptr i8, ptr %result, i64 8
  store i16 %b, ptr %result.b
  %pair = load { i64, i16 }, ptr %result
  ret { i64, i16 } %pair
}

define i32 @main() {
  %s = alloca { i64, i16 }
  %filled = alloca [100 x i16]
  %bits = call i64 @pack(i8 1, i16 300, float 42.0)
  %pair = call { i64, i16 } @unpack(i64 %bits)
  store { i64, i16 } %pair, ptr %s
  %number = load i64, ptr %s
  call void @show(i64 %number)
  %s.high = getelementptr i8, ptr %s, i64 9
  %high = load i8, ptr %s.high
  %wide = zext i8 %high to i64
  call void @show(i64 %wide)
  call void @llvm.memset.p0.i64(ptr %filled, i8 2, i64 200, i1 false)
  %element = getelementptr i16, ptr %filled, i64 70
  %twos = load i16, ptr %element
  %both = zext i16 %twos to i64
  call void @show(i64 %both)
  ret i32 0
}
