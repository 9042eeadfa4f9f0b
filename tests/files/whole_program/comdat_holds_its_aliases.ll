; An alias is in the comdat of its aliasee, and an ifunc in that of its resolver. If this copy of a comdat
; wins, other modules need all its symbols, whichever of them is exported.
; options: --whole-program --export base --export second_name --export resolver
; unchanged
$constructors = comdat any
$table = comdat any
$resolver = comdat any
@table = weak_odr global [2 x i32] [i32 1, i32 2], comdat

@complete = weak_odr alias void (), ptr @base
@second_name = weak_odr alias i32, ptr @second
@second = weak_odr alias i32, ptr getelementptr ([2 x i32], ptr @table, i32 0, i32 1)
@chosen = weak_odr ifunc void (), ptr @resolver

define weak_odr void @base() comdat($constructors) {
  ret void
}

define weak_odr ptr @resolver() comdat {
  ret ptr @base
}
