; Each may be written: through a derived pointer, by assembly, through its section, or before the start.
; options: --passes propagate
; unchanged
@indexed = internal global [2 x i32] zeroinitializer
@by_assembly = internal global i32 0
@in_section = internal global i32 0, section "registry"
@loaded = internal externally_initialized global i32 0
declare void @sink(i32, i32, i32, i32)

define void @main(i32 %i) {
  %slot = getelementptr i32, ptr @indexed, i32 %i
  %byte = getelementptr i8, ptr %slot, i32 %i
  store i8 1, ptr %byte
  call void asm sideeffect "incl by_assembly(%rip)", "~{memory}"()
  %a = load i32, ptr @indexed
  %b = load i32, ptr @by_assembly
  %c = load i32, ptr @in_section
  %d = load i32, ptr @loaded
  call void @sink(i32 %a, i32 %b, i32 %c, i32 %d)
  ret void
}
