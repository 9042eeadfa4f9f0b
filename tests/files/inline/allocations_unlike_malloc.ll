; Without `allocsize` the argument may count words, so a slot of 2 bytes would be too small. And a slot is aligned
; as `malloc` aligns, which is too little for the second object.
; options: --passes inline
; check-not: alloca
; check: call ptr @words(i64 2)
; check: call align 32 ptr @wide(i64 64)
target datalayout = "e-i64:64"

declare noalias ptr @words(i64) allockind("alloc,uninitialized")
declare noalias ptr @wide(i64) allockind("alloc,uninitialized") allocsize(0)

define i32 @counts_words(i64 %x) {
  %object = call ptr @words(i64 2)
  %second = getelementptr i8, ptr %object, i64 8
  store i64 %x, ptr %second
  %inside = getelementptr i8, ptr %object, i64 10
  %r = load i32, ptr %inside, align 1
  ret i32 %r
}

define i32 @needs_alignment(<8 x i32> %x) {
  %object = call align 32 ptr @wide(i64 64)
  store <8 x i32> %x, ptr %object, align 32
  %inside = getelementptr i8, ptr %object, i64 2
  %r = load i32, ptr %inside, align 1
  ret i32 %r
}
