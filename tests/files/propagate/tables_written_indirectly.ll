; Each table is written along another route, so none may become constant.
; options: --passes propagate
; check-not: internal constant [1 x ptr] [ptr @old]
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
@format = private constant [5 x i8] c"%ld\0A\00"
@through_object = internal global [1 x ptr] [ptr @old]
@through_copy = internal global [1 x ptr] [ptr @old]
@through_loaded_pointer = internal global [1 x ptr] [ptr @old]
@through_initializer = internal global [1 x ptr] [ptr @old]
@through_tagged_integer = internal global [1 x ptr] [ptr @old]
@through_other_offset = internal global [1 x ptr] [ptr @old]
@through_result = internal global [1 x ptr] [ptr @old]
@through_method = internal global [1 x ptr] [ptr @old]
@through_callback = internal global [1 x ptr] [ptr @old]
@through_aggregate = internal global [1 x ptr] [ptr @old]
@through_exchange = internal global [1 x ptr] [ptr @old]
@current = internal global ptr null
@holder = internal global ptr @through_initializer
@getter = internal global ptr @get_table
@methods = internal global [1 x ptr] [ptr @patch_field]
declare i32 @printf(ptr, ...)
declare ptr @malloc(i64)
declare ptr @calloc(i64, i64)
declare void @qsort(ptr, i64, i64, ptr)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

define internal i64 @old() {
  ret i64 1
}

define internal i64 @new() {
  ret i64 2
}

define internal void @patch_table_of(ptr %object) {
  %table = load ptr, ptr %object
  store ptr @new, ptr %table
  ret void
}

define internal void @patch_field(ptr %this) {
  %field = getelementptr ptr, ptr %this, i64 1
  call void @patch_table_of(ptr %field)
  ret void
}

define internal i32 @patching_order(ptr %a, ptr %b) {
  call void @patch_table_of(ptr %a)
  ret i32 0
}

define internal ptr @get_table() {
  ret ptr @through_result
}

define internal void @write_through_object() {
  %object = call ptr @malloc(i64 8)
  store ptr @through_object, ptr %object
  call void @patch_table_of(ptr %object)
  %f = load ptr, ptr @through_object
  %r = call i64 %f()
  call i32 (ptr, ...) @printf(ptr @format, i64 %r)
  ret void
}

define internal void @write_through_copy() {
  %object = call ptr @malloc(i64 8)
  %copy = call ptr @malloc(i64 8)
  store ptr @through_copy, ptr %object
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr %object, i64 8, i1 false)
  call void @patch_table_of(ptr %copy)
  %f = load ptr, ptr @through_copy
  %r = call i64 %f()
  call i32 (ptr, ...) @printf(ptr @format, i64 %r)
  ret void
}

define internal void @write_through_loaded_pointer() {
  %object = call ptr @malloc(i64 8)
  store ptr %object, ptr @current
  %alias = load ptr, ptr @current
  store ptr @through_loaded_pointer, ptr %alias
  call void @patch_table_of(ptr %object)
  %f = load ptr, ptr @through_loaded_pointer
  %r = call i64 %f()
  call i32 (ptr, ...) @printf(ptr @format, i64 %r)
  ret void
}

define internal void @write_through_initializer() {
  call void @patch_table_of(ptr @holder)
  %f = load ptr, ptr @through_initializer
  %r = call i64 %f()
  call i32 (ptr, ...) @printf(ptr @format, i64 %r)
  ret void
}

define internal void @write_through_tagged_integer() {
  %address = ptrtoint ptr @through_tagged_integer to i64
  %tagged = or i64 %address, 1
  %plain = and i64 %tagged, -2
  %table = inttoptr i64 %plain to ptr
  store ptr @new, ptr %table
  %f = load ptr, ptr @through_tagged_integer
  %r = call i64 %f()
  call i32 (ptr, ...) @printf(ptr @format, i64 %r)
  ret void
}

define internal void @write_through_other_offset() {
  %object = call ptr @malloc(i64 24)
  %second = getelementptr ptr, ptr %object, i64 1
  store ptr @through_other_offset, ptr %second
  %one = call i64 @old()
  %same = getelementptr ptr, ptr %object, i64 %one
  call void @patch_table_of(ptr %same)
  %f = load ptr, ptr @through_other_offset
  %r = call i64 %f()
  call i32 (ptr, ...) @printf(ptr @format, i64 %r)
  ret void
}

define internal void @write_through_result() {
  %get = load ptr, ptr @getter
  %table = call ptr %get()
  store ptr @new, ptr %table
  %f = load ptr, ptr @through_result
  %r = call i64 %f()
  call i32 (ptr, ...) @printf(ptr @format, i64 %r)
  ret void
}

define internal void @write_through_method() {
  %object = call ptr @malloc(i64 16)
  store ptr @methods, ptr %object
  %field = getelementptr ptr, ptr %object, i64 1
  store ptr @through_method, ptr %field
  %table = load ptr, ptr %object
  %method = load ptr, ptr %table
  call void %method(ptr %object)
  %f = load ptr, ptr @through_method
  %r = call i64 %f()
  call i32 (ptr, ...) @printf(ptr @format, i64 %r)
  ret void
}

define internal void @write_through_callback() {
  %array = call ptr @calloc(i64 2, i64 8)
  store ptr @through_callback, ptr %array
  %second = getelementptr ptr, ptr %array, i64 1
  store ptr @through_callback, ptr %second
  call void @qsort(ptr %array, i64 2, i64 8, ptr @patching_order)
  %f = load ptr, ptr @through_callback
  %r = call i64 %f()
  call i32 (ptr, ...) @printf(ptr @format, i64 %r)
  ret void
}

define internal void @write_through_aggregate() {
  %slot = call ptr @malloc(i64 16)
  %pair = insertvalue { i64, ptr } zeroinitializer, ptr @through_aggregate, 1
  store { i64, ptr } %pair, ptr %slot
  %second = getelementptr i8, ptr %slot, i64 8
  call void @patch_table_of(ptr %second)
  %f = load ptr, ptr @through_aggregate
  %r = call i64 %f()
  call i32 (ptr, ...) @printf(ptr @format, i64 %r)
  ret void
}

define internal void @write_through_exchange() {
  %object = call ptr @malloc(i64 8)
  store ptr @through_exchange, ptr %object
  %table = load ptr, ptr %object
  atomicrmw xchg ptr %table, ptr @new seq_cst
  %f = load ptr, ptr @through_exchange
  %r = call i64 %f()
  call i32 (ptr, ...) @printf(ptr @format, i64 %r)
  ret void
}

define i32 @main() {
  call void @write_through_object()
  call void @write_through_copy()
  call void @write_through_loaded_pointer()
  call void @write_through_initializer()
  call void @write_through_tagged_integer()
  call void @write_through_other_offset()
  call void @write_through_result()
  call void @write_through_method()
  call void @write_through_callback()
  call void @write_through_aggregate()
  call void @write_through_exchange()
  ret i32 0
}
