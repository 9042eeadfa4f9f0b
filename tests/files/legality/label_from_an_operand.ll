; The label is `probe_3` in every copy.
; options: --force
; clones: 0
declare void @a()

define void @probed(ptr %f) {
  call void asm sideeffect "probe_${0:c}: nop", "i"(i32 3)
  call void %f()
  ret void
}

define void @main() {
  call void @probed(ptr @a)
  ret void
}
