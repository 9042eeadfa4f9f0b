; One path between two loads may change what they read.
; options: --passes hoist
; unchanged
define i32 @f(i1 %c, ptr %p, ptr %q) {
entry:
  %first = load i32, ptr %p
  br i1 %c, label %write, label %join
write:
  store i32 0, ptr %q
  br label %join
join:
  %second = load i32, ptr %p
  ret i32 %second
}
