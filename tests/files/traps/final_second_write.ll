; A field looks final, but is written again: through a copy of the pointer in another variable, through an
; integer, and by a callback.
; options:
; options: --whole-program

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@format = private unnamed_addr constant [6 x i8] c"%lld\0A\00"
declare i32 @printf(ptr, ...)
declare noalias ptr @malloc(i64)
declare void @qsort(ptr, i64, i64, ptr)
@aliased = internal global ptr null
@alias = internal global ptr null
@counted = internal global ptr null
@word = internal global i64 0
@sorted = internal global ptr null

define internal void @show(ptr %object) noinline {
  %n = load i64, ptr %object
  %square = mul i64 %n, %n
  %r = udiv i64 1000000, %square
  %out = call i32 (ptr, ...) @printf(ptr @format, i64 %r)
  ret void
}

define internal ptr @first(i64 %n) noinline {
  %new = call ptr @malloc(i64 16)
  store i64 %n, ptr %new
  ret ptr %new
}

define internal ptr @second(i64 %n) noinline {
  %new = call ptr @malloc(i64 16)
  store i64 %n, ptr %new
  ret ptr %new
}

define internal ptr @third(i64 %n) noinline {
  %new = call ptr @malloc(i64 16)
  store i64 %n, ptr %new
  ret ptr %new
}

define internal void @through_alias() noinline {
  %object = load ptr, ptr @alias
  store i64 3, ptr %object
  ret void
}

define internal void @through_integer() noinline {
  %word = load i64, ptr @word
  %address = xor i64 %word, 1234567
  %object = inttoptr i64 %address to ptr
  store i64 5, ptr %object
  ret void
}

define internal i32 @compare(ptr %a, ptr %b) {
  %object = load ptr, ptr %a
  store i64 7, ptr %object
  ret i32 0
}

define internal void @show_all() noinline {
  %a = load ptr, ptr @aliased
  call void @show(ptr %a)
  %b = load ptr, ptr @counted
  call void @show(ptr %b)
  %c = load ptr, ptr @sorted
  call void @show(ptr %c)
  ret void
}

define i32 @main() {
  %pair = alloca [2 x ptr]
  %a = call ptr @first(i64 2)
  store ptr %a, ptr @aliased
  store ptr %a, ptr @alias
  %b = call ptr @second(i64 4)
  store ptr %b, ptr @counted
  %address = ptrtoint ptr %b to i64
  %word = xor i64 %address, 1234567
  store i64 %word, ptr @word
  %c = call ptr @third(i64 6)
  store ptr %c, ptr @sorted
  store ptr %c, ptr %pair
  %other = getelementptr ptr, ptr %pair, i64 1
  store ptr %c, ptr %other
  call void @show_all()
  call void @through_alias()
  call void @through_integer()
  call void @qsort(ptr %pair, i64 2, i64 8, ptr @compare)
  call void @show_all()
  ret i32 0
}
