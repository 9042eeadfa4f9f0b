; With no layout, a slot is split only if every access follows its own fields.
; options: --passes promote,propagate
; check: define i64 @by_fields
; check-next: ret i64 7
; count: 3 alloca
%pair = type { i32, i64 }
%outer = type { i8, [2 x %pair] }
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

define i64 @by_fields() {
  %s = alloca %outer
  %first = getelementptr %outer, ptr %s, i32 0, i32 1
  %second = getelementptr %pair, ptr %first, i32 1
  store %pair { i32 6, i64 7 }, ptr %second
  %field = getelementptr %outer, ptr %s, i32 0, i32 1, i32 1, i32 1
  %x = load i64, ptr %field
  ret i64 %x
}

define i64 @by_bytes(%pair %p) {
  %s = alloca %pair
  store %pair %p, ptr %s
  %field = getelementptr i8, ptr %s, i32 8
  %x = load i64, ptr %field
  ret i64 %x
}

define i32 @as_another_type(%pair %p) {
  %s = alloca %pair
  store %pair %p, ptr %s
  %field = getelementptr { i32, i32 }, ptr %s, i32 0, i32 1
  %x = load i32, ptr %field
  ret i32 %x
}

define i32 @copied(ptr %from) {
  %s = alloca %pair
  call void @llvm.memcpy.p0.p0.i64(ptr %s, ptr %from, i64 12, i1 false)
  %x = load i32, ptr %s
  ret i32 %x
}
