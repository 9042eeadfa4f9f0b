; LLVM may find the target of an indirect call, and obeys `alwaysinline` on either side even where the
; caller lacks the instructions. A caller that has them still gets the function inlined.
; check: define internal i32 @fast(i32 %h) "target-features"="+crc32,+sse4.2" {
; check: %r = call i32 @fast(i32 %h) alwaysinline
; check: %r = call i32 %step(i32 %h){{$}}
; check: define i32 @only_called(i32 %h) alwaysinline
@hook = global ptr @fast
declare i32 @llvm.x86.sse42.crc32.32.32(i32, i32)

define internal i32 @fast(i32 %h) alwaysinline "target-features"="+crc32,+sse4.2" {
  %r = call i32 @llvm.x86.sse42.crc32.32.32(i32 %h, i32 1)
  ret i32 %r
}

define i32 @capable(i32 %h) "target-features"="+avx,+crc32,+sse4.2" {
  %r = call i32 @fast(i32 %h)
  ret i32 %r
}

define i32 @flattened(ptr %step, i32 %h) {
  %r = call i32 %step(i32 %h) alwaysinline
  ret i32 %r
}

define i32 @only_called(i32 %h) alwaysinline "target-features"="+crc32,+sse4.2" {
  ret i32 %h
}
