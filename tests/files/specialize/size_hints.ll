; Functions and calls that ask to be small are left alone.
; unchanged
declare void @g()

define void @least(ptr %f) minsize {
  call void %f()
  ret void
}

define void @small(ptr %f) optsize {
  call void %f()
  ret void
}

define void @plain(ptr %f) {
  call void %f()
  ret void
}

define void @main() {
  call void @least(ptr @g)
  call void @small(ptr @g)
  call void @plain(ptr @g) minsize
  ret void
}
