; The alias is in the comdat, so a clone that named it would outlive it.
; options: --force
; clones: 0
$group = comdat any
@state = linkonce_odr global i32 0, comdat($group)
@nickname = internal alias i32, ptr @state

define linkonce_odr void @group(i32 %k) comdat {
  store i32 %k, ptr @nickname
  ret void
}

define void @main() {
  call void @group(i32 1)
  ret void
}
