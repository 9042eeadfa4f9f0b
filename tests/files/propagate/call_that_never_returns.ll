; The call stays; what would follow from its result goes.
; options: --passes propagate
; check: call i1 @stop()
; check-next: unreachable
declare void @exit(i32)

define internal i1 @stop() {
  call void @exit(i32 0)
  unreachable
}

define i32 @main() {
  %c = call i1 @stop()
  br i1 %c, label %a, label %b
a:
  ret i32 1
b:
  ret i32 2
}
