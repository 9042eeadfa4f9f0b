; Code that we cannot see gets hold of each table but the last, and may write it.
; options: --passes propagate
; count: 1 internal constant
; check: @kept = internal constant
@in_runtime_object = internal global ptr @method
@in_passed_object = internal global ptr @method
@in_argument = internal global ptr @method
@in_visible_variable = internal global ptr @method
@returned = internal global ptr @method
@in_nested_object = internal global ptr @method
@in_callback_argument = internal global ptr @method
@hashed = internal global ptr @method
@kept = internal global ptr @method
@visible = global ptr null
declare void @method()
declare noalias ptr @runtime_allocate(i64)
declare void @runtime_use(ptr)
declare ptr @malloc(i64)

define internal void @callback(ptr %out) {
  store ptr @in_callback_argument, ptr %out
  ret void
}

define ptr @f(ptr %out) {
  %a = call ptr @runtime_allocate(i64 8)
  store ptr @in_runtime_object, ptr %a
  %b = call ptr @malloc(i64 8)
  store ptr @in_passed_object, ptr %b
  call void @runtime_use(ptr %b)
  store ptr @in_argument, ptr %out
  store ptr @in_visible_variable, ptr @visible
  %outer = call ptr @malloc(i64 8)
  call void @runtime_use(ptr %outer)
  %inner = load ptr, ptr %outer
  store ptr @in_nested_object, ptr %inner
  call void @runtime_use(ptr @callback)
  %address = ptrtoint ptr @hashed to i64
  %hash = mul i64 %address, 31
  store i64 %hash, ptr %out
  %c = call ptr @malloc(i64 8)
  store ptr @kept, ptr %c
  ret ptr @returned
}
