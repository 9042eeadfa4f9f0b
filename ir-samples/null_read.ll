; A program with a bug: it reads the head of an empty list.
define internal i32 @first(ptr %list) {
  %head = load i32, ptr %list
  ret i32 %head
}

define i32 @main() {
  %r = call i32 @first(ptr null)
  ret i32 %r
}
