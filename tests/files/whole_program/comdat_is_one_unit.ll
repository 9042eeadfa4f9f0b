; One member is exported, so the linker may still replace them all.
; options: --whole-program --export first
; unchanged
$first = comdat any

define linkonce_odr void @first() comdat {
  ret void
}

define linkonce_odr void @second() comdat($first) {
  ret void
}
