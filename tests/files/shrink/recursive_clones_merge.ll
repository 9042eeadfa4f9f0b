; Levels 1 and 2 fold alike, so their pairs of clones merge. Level 0 differs only in @pong, which
; also tells its @ping from the others.
; options: --force
; clones: 4
; check: define i32 @main
; check: call void @[[LOUD:ping.spec.\d+]](i32 %n)
; check-next: call void @[[LOUD]](i32 %n)
; count: 2 define internal void @ping.spec
@three = global i32 3

declare i32 @putchar(i32)

define internal void @ping(i32 %level, i32 %n) {
  %done = icmp eq i32 %n, 0
  br i1 %done, label %end, label %more
more:
  %m = sub i32 %n, 1
  call void @pong(i32 %level, i32 %m)
  br label %end
end:
  ret void
}

define internal void @pong(i32 %level, i32 %n) {
  %loud = icmp sgt i32 %level, 0
  %letter = select i1 %loud, i32 79, i32 111
  call i32 @putchar(i32 %letter)
  call void @ping(i32 %level, i32 %n)
  ret void
}

define i32 @main() {
  %n = load i32, ptr @three
  call void @ping(i32 1, i32 %n)
  call void @ping(i32 2, i32 %n)
  call void @ping(i32 0, i32 %n)
  call i32 @putchar(i32 10)
  ret i32 0
}
