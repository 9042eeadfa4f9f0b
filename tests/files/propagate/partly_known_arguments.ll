; No caller passes a constant. One leaves out zero, one passes 4 or 16, and one packs a constant into a word.
; options: --passes propagate
; count: 0 call void @never
declare void @never()

define internal void @not_zero(i32 %x) {
entry:
  %fails = icmp eq i32 %x, 0
  br i1 %fails, label %fail, label %done
fail:
  call void @never()
  br label %done
done:
  ret void
}

define internal void @power_of_two(i32 %x) {
entry:
  %less = sub i32 %x, 1
  %rest = and i32 %x, %less
  switch i32 %rest, label %fail [ i32 0, label %done ]
fail:
  call void @never()
  br label %done
done:
  ret void
}

define internal void @packed(i64 %word) {
entry:
  %kind = trunc i64 %word to i32
  %fails = icmp ne i32 %kind, 3
  br i1 %fails, label %fail, label %done
fail:
  call void @never()
  br label %done
done:
  ret void
}

define void @run(i32 %x) {
entry:
  %is.zero = icmp eq i32 %x, 0
  %width = select i1 %is.zero, i32 80, i32 %x
  call void @not_zero(i32 %width)
  %wide = zext i32 %x to i64
  %high = shl i64 %wide, 32
  %word = or i64 %high, 3
  call void @packed(i64 %word)
  switch i32 %x, label %done [ i32 4, label %lanes
                               i32 16, label %lanes ]
lanes:
  call void @power_of_two(i32 %x)
  br label %done
done:
  ret void
}
