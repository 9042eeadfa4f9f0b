; options: --always replaceable
; unchanged
declare void @target()

define weak void @replaceable(ptr %f) {
  call void %f()
  ret void
}

define void @opaque(ptr %f) noduplicate "fnspec"="always" {
  call void %f()
  ret void
}

define void @main() {
  call void @replaceable(ptr @target)
  call void @opaque(ptr @target)
  ret void
}
