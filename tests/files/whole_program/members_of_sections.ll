; The program reaches these only through `__start_NAME`. A clone of `@apply` would make its section longer.
; options: --whole-program
; options: --whole-program --force
; unchanged
; run: __start_items
target triple = "x86_64-pc-linux-gnu"
@first = global i32 1, section "items"
@second = global i32 20 #0
@third = global i32 300 #0
@__start_items = external global i32
@__start_stubs = external global i8
@format = private constant [10 x i8] c"%d %d %d\0A\00"
declare i32 @printf(ptr, ...)
declare i32 @abs(i32)

define i32 @seven() section "stubs" {
  ret i32 7
}

define i32 @apply(ptr %f, i32 %x) noinline section "appliers" {
  %y = call i32 %f(i32 %x)
  ret i32 %y
}

define i32 @main() {
  %a = load volatile i32, ptr @__start_items
  %b = load volatile i32, ptr getelementptr (i32, ptr @__start_items, i64 1)
  %c = load volatile i32, ptr getelementptr (i32, ptr @__start_items, i64 2)
  %ab = add i32 %a, %b
  %sum = add i32 %ab, %c
  %stub = call i32 @__start_stubs()
  %applied = call i32 @apply(ptr @abs, i32 %sum)
  call i32 (ptr, ...) @printf(ptr @format, i32 %sum, i32 %stub, i32 %applied)
  ret i32 0
}

attributes #0 = { "data-section"="items" }
