; A struct that holds itself has no size.
; error: 7: cannot allocate `%list`, which has no size
%list = type { i32, [1 x %list] }

define void @f(i1 %c, i32 %x, ptr %p) {
entry:
  %a = alloca %list
  ret void
}
