; Each execution of an alloca makes a fresh slot, so no value comes round the loop.
; options: --passes promote
; count: 0 phi
; check: @use(i32 undef)
; check: @use(i32 %x)
declare i1 @use(i32)

define void @f(i32 %x) {
entry:
  br label %loop
loop:
  %slot = alloca i32
  br label %body
body:
  %fresh = load i32, ptr %slot
  store i32 %x, ptr %slot
  %again = call i1 @use(i32 %fresh)
  br i1 %again, label %loop, label %done
done:
  %last = load i32, ptr %slot
  call i1 @use(i32 %last)
  ret void
}
