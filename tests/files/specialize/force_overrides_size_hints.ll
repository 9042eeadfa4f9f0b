; options: --force
; clones: 1
declare void @g()

define void @least(ptr %f) minsize optsize {
  call void %f()
  ret void
}

define void @main() minsize {
  call void @least(ptr @g) minsize
  ret void
}
