; Two closures with one code share a clone, whatever their environments hold.
; clones: 2
; check: define internal i32 @fold.spec.
; count: 0 call i32 %code
%closure = type { ptr, i32 }

define internal i32 @add(i32 %x, i32 %k) {
  %r = add i32 %x, %k
  ret i32 %r
}

define internal i32 @mix(i32 %x, i32 %k) {
  %r = xor i32 %x, %k
  ret i32 %r
}

define internal i32 @fold(ptr %f, i32 %n) {
entry:
  %stop = icmp eq i32 %n, 0
  br i1 %stop, label %done, label %again
again:
  %m = sub i32 %n, 1
  %rest = call i32 @fold(ptr %f, i32 %m)
  %code = load ptr, ptr %f
  %at = getelementptr %closure, ptr %f, i32 0, i32 1
  %k = load i32, ptr %at
  %r = call i32 %code(i32 %rest, i32 %k)
  ret i32 %r
done:
  ret i32 1
}

define i32 @entry(i8 %small) {
  %n = zext i8 %small to i32
  %f = alloca %closure
  %k = getelementptr %closure, ptr %f, i32 0, i32 1
  store %closure { ptr @add, i32 3 }, ptr %f
  %a = call i32 @fold(ptr %f, i32 %n)
  store i32 4, ptr %k
  %b = call i32 @fold(ptr %f, i32 %n)
  store ptr @mix, ptr %f
  store i32 %a, ptr %k
  %c = call i32 @fold(ptr %f, i32 %n)
  %sum = add i32 %b, %c
  ret i32 %sum
}
