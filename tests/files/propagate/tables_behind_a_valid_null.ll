; Where null is an address like any other, a table that is stored there can be found again and written.
; options: --passes propagate
; check: @in_other_space = internal global
; check: @under_attribute = internal global
target datalayout = "e-i64:64"
@in_other_space = internal global [1 x ptr] [ptr @old]
@under_attribute = internal global [1 x ptr] [ptr @old]
declare void @old()
declare void @new()

define void @through_a_segment() {
  store ptr @in_other_space, ptr addrspace(256) null
  %table = load ptr, ptr addrspace(256) null
  store ptr @new, ptr %table
  ret void
}

define void @through_address_zero() null_pointer_is_valid {
  store ptr @under_attribute, ptr null
  %table = load ptr, ptr null
  store ptr @new, ptr %table
  ret void
}
