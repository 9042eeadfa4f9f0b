; The callee's tail call gets a slot of the function that it becomes a part of, so it is no tail call there.
; options: --passes inline
; check: define i32 @main(
; check: = call i32 @puts(
declare i32 @puts(ptr)

define internal i32 @say(ptr %text) {
  %r = tail call i32 @puts(ptr %text)
  ret i32 %r
}

define i32 @main() {
  %text = alloca i16
  store i16 65, ptr %text
  %r = call i32 @say(ptr %text)
  %is.ok = icmp slt i32 %r, 0
  %status = zext i1 %is.ok to i32
  ret i32 %status
}
