; `never` wins over `--force` and over `--always`. An option wins over an attribute.
; options: --force --never second --always *d --always third
; clones: 1
; check: define internal void @third.spec.
declare void @target()

define void @first(ptr %f) "fnspec"="never" {
  call void %f()
  ret void
}

define void @second(ptr %f) "fnspec"="always" {
  call void %f()
  ret void
}

define void @third(ptr %f) "fnspec"="never" {
  call void %f()
  ret void
}

define void @main() {
  call void @first(ptr @target)
  call void @second(ptr @target)
  call void @third(ptr @target)
  ret void
}
