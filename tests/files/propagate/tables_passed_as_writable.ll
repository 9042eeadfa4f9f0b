; It is undefined to pass a constant as `writable`, even to a function that only reads it.
; options: --passes propagate
; llvm: 22
; check: @by_header = internal global
; check: @by_call = internal global
; check: @only_read = internal constant
target datalayout = "e-i64:64"
@by_header = internal global [1 x ptr] [ptr @old]
@by_call = internal global [1 x ptr] [ptr @old]
@only_read = internal global [1 x ptr] [ptr @old]
declare void @old()

define void @may_write(ptr writable dereferenceable(8) %table) {
  %f = load ptr, ptr %table
  call void %f()
  ret void
}

define void @reads(ptr %table) {
  %f = load ptr, ptr %table
  call void %f()
  ret void
}

define void @f() {
  call void @may_write(ptr @by_header)
  call void @reads(ptr writable dereferenceable(8) @by_call)
  call void @reads(ptr @only_read)
  ret void
}
