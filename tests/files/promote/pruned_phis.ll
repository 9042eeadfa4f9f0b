; A phi is placed only where different values meet and something needs the result.
; options: --passes promote
; count: 1 phi
; check: %differs = phi i32 [ 1, %left ], [ 2, %right ]
; check-next: %sum = add i32 %differs, %x
define i32 @f(i1 %c, i32 %x) {
entry:
  %differs = alloca i32
  %agrees = alloca i32
  %copied = alloca i32
  %unread = alloca i32
  br i1 %c, label %left, label %right
left:
  store i32 1, ptr %differs
  store i32 %x, ptr %agrees
  store i32 1, ptr %copied
  br label %join
right:
  store i32 2, ptr %differs
  store i32 %x, ptr %agrees
  store i32 2, ptr %copied
  br label %join
join:
  %a = load i32, ptr %differs
  %b = load i32, ptr %agrees
  %copy = load i32, ptr %copied
  store i32 %copy, ptr %unread
  %sum = add i32 %a, %b
  ret i32 %sum
}
