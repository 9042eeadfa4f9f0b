; Every direct call goes to the clone, but the address is stored.
; options: --force
; clones: 1
; check: define internal void @f(i32 %k)
; check-next: call void @sink(i32 %k)
@slot = global ptr @f
declare void @sink(i32)

define internal void @f(i32 %k) {
  call void @sink(i32 %k)
  ret void
}

define void @main() {
  call void @f(i32 1)
  ret void
}
