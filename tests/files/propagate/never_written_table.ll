; @table is not marked constant, but nothing can write it. There is no layout, so its slot is a path.
; options: --passes propagate
; check: call i32 @second(i32 %x)
@table = internal global [2 x ptr] [ptr @first, ptr @second]
declare i32 @first(i32)
declare i32 @second(i32)

define i32 @main(i32 %x) {
  %slot = getelementptr [2 x ptr], ptr @table, i32 0, i32 1
  %f = load ptr, ptr %slot
  %r = call i32 %f(i32 %x)
  ret i32 %r
}
