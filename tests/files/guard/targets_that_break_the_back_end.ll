; A direct call to @forbidden, or to @checksum from plain code, would stop the compilation.
; options: --force
; check-not: call void @forbidden(
; check: define i32 @plain_caller(
; check-not: call i32 @checksum(
; check: define i32 @capable_caller(
; check: call i32 @checksum(
@forbidden_hook = global ptr @forbidden
@checksum_hook = global ptr @checksum
declare void @forbidden() "dontcall-error"="not here"
declare i32 @llvm.x86.sse42.crc32.32.32(i32, i32)

define i32 @checksum(i32 %x) alwaysinline "target-features"="+crc32,+sse4.2" {
  %r = call i32 @llvm.x86.sse42.crc32.32.32(i32 %x, i32 1)
  ret i32 %r
}

define void @calls_the_hook() {
  %f = load ptr, ptr @forbidden_hook
  call void %f()
  ret void
}

define i32 @plain_caller(i32 %x) {
  %f = load ptr, ptr @checksum_hook
  %r = call i32 %f(i32 %x)
  ret i32 %r
}

define i32 @capable_caller(i32 %x) "target-features"="+crc32,+sse4.2" {
  %f = load ptr, ptr @checksum_hook
  %r = call i32 %f(i32 %x)
  ret i32 %r
}
