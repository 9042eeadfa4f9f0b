; A linker that hides a template leaves it in its comdat, though no other copy can replace it any more.
; The recursion names a local member, the function itself.
; clones: 2
; count: 0 @repeat(
$repeat = comdat any
declare void @a()
declare void @b()

define internal void @repeat(ptr %f, i32 %n) comdat {
  call void %f()
  %done = icmp eq i32 %n, 0
  br i1 %done, label %end, label %again
again:
  %less = sub i32 %n, 1
  call void @repeat(ptr %f, i32 %less)
  br label %end
end:
  ret void
}

define void @main(i32 %n) {
  call void @repeat(ptr @a, i32 %n)
  call void @repeat(ptr @b, i32 %n)
  ret void
}
