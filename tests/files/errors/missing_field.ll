; A typed pointer needs the type of the field.
; error: 5:41: `%T` has no field 2
%T = type { i8, i8 }
define void @f(%T* %p) {
  %q = getelementptr %T, %T* %p, i32 0, i32 2
  ret void
}
