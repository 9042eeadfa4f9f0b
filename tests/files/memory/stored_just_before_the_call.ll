; The slot escapes in the first call. Both calls agree on its field, so one clone takes the place of the original.
; count: 0 call void @other_mode
; clones: 1
declare void @other_mode()
declare void @submit(ptr)

define internal void @handle(ptr %request) noinline {
entry:
  %mode = load i32, ptr %request
  %is.usual = icmp eq i32 %mode, 3
  br i1 %is.usual, label %submit, label %other
other:
  call void @other_mode()
  br label %submit
submit:
  call void @submit(ptr %request)
  ret void
}

define void @run() {
  %request = alloca i32
  store i32 3, ptr %request
  call void @handle(ptr %request)
  store i32 3, ptr %request
  call void @handle(ptr %request)
  ret void
}
