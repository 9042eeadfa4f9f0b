; A test is expected to hold only as far as nothing else is seen to reach the call.
; options: --force --max-clones 0
; check: define i32 @only_one_is_stored(
; check: !{!"branch_weights", i32 100, i32 1}
; check: define i32 @outside_code_may_store_too(
; check: !{!"branch_weights", i32 100, i32 25}
; check: define i32 @stored_without_the_name_of_the_field(
; check: !{!"branch_weights", i32 100, i32 125}
target datalayout = "e-i64:64"
%object = type { ptr, ptr }
@private_hook = internal global ptr null
@public_hook = global ptr @inc

define internal i32 @inc(i32 %x) {
  %r = add i32 %x, 1
  ret i32 %r
}

define internal i32 @dbl(i32 %x) {
  %r = shl i32 %x, 1
  ret i32 %r
}

define void @set(ptr %one, ptr %other) {
  store ptr @inc, ptr @private_hook
  %field = getelementptr %object, ptr %one, i32 0, i32 1
  store ptr @inc, ptr %field
  %bytes = getelementptr i8, ptr %other, i64 8
  store ptr @dbl, ptr %bytes
  ret void
}

define i32 @only_one_is_stored(i32 %x) {
  %f = load ptr, ptr @private_hook
  %r = call i32 %f(i32 %x)
  ret i32 %r
}

define i32 @outside_code_may_store_too(i32 %x) {
  %f = load ptr, ptr @public_hook
  %r = call i32 %f(i32 %x)
  ret i32 %r
}

define i32 @stored_without_the_name_of_the_field(ptr %object, i32 %x) {
  %field = getelementptr %object, ptr %object, i32 0, i32 1
  %f = load ptr, ptr %field
  %r = call i32 %f(i32 %x)
  ret i32 %r
}
