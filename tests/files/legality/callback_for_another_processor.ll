; Called by name, @fast would be inlined into code that lacks its instructions, and the back end would stop.
; options: --force
; clones: 0
; check: call i32 %p(
target triple = "x86_64-pc-linux-gnu"
declare i32 @llvm.x86.sse42.crc32.32.32(i32, i32)

define internal i32 @fast(i32 %a) alwaysinline "target-features"="+crc32,+sse4.2" {
  %r = call i32 @llvm.x86.sse42.crc32.32.32(i32 %a, i32 1)
  ret i32 %r
}

define i32 @apply(ptr %p, i32 %a) noinline {
  %r = call i32 %p(i32 %a)
  ret i32 %r
}

define i32 @f(i32 %a) {
  %r = call i32 @apply(ptr @fast, i32 %a)
  ret i32 %r
}
