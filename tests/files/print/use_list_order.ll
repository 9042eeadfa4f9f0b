; A use-list order counts uses, so any change anywhere may make it wrong.
; options: --passes promote
; check-not: uselistorder
@g = global i32 0

define i32 @changed() {
  %slot = alloca ptr
  store ptr @g, ptr %slot
  ret i32 0
}

define i32 @untouched(i32 %x) {
  %a = load i32, ptr @g
  %b = add i32 %x, %x
  ret i32 %b
  uselistorder i32 %x, { 1, 0 }
}

uselistorder ptr @g, { 1, 0 }
