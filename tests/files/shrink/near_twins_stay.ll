; Each of these differs from @f.spec.0 in one thing. Numbers 8 and 9 are equal, but their addresses are not.
; options: --passes shrink
; llvm: 22
; unchanged
@slot = global ptr @f.spec.8

declare void @use(i32, i32)

define internal void @f.spec.0(i32 %x, ptr %p) {
  %y = load i32, ptr %p, align 4
  %z = sub i32 %x, %y
  call void @use(i32 %z, i32 1)
  br label %end
end:
  ret void
}
define internal void @f.spec.1(i32 %x, ptr %p) {
  %y = load i32, ptr %p, align 4
  %z = sub nsw i32 %x, %y
  call void @use(i32 %z, i32 1)
  br label %end
end:
  ret void
}
define internal void @f.spec.2(i32 %x, ptr %p) {
  %y = load i32, ptr %p, align 4
  %z = sub i32 %y, %x
  call void @use(i32 %z, i32 1)
  br label %end
end:
  ret void
}
define internal void @f.spec.3(i32 %x, ptr %p) {
  %y = load i32, ptr %p, align 4
  %z = sub i32 %x, %y
  call void @use(i32 %z, i32 2)
  br label %end
end:
  ret void
}
define internal void @f.spec.4(i32 %x, ptr %p) {
  %y = load i32, ptr %p, align 1
  %z = sub i32 %x, %y
  call void @use(i32 %z, i32 1)
  br label %end
end:
  ret void
}
define internal void @f.spec.5(i32 %x, ptr %p) {
  %y = load i32, ptr %p, align 4, !range !0
  %z = sub i32 %x, %y
  call void @use(i32 %z, i32 1)
  br label %end
end:
  ret void
}
define internal void @f.spec.6(i32 %x, ptr noalias %p) {
  %y = load i32, ptr %p, align 4
  %z = sub i32 %x, %y
  call void @use(i32 %z, i32 1)
  br label %end
end:
  ret void
}
define internal void @f.spec.7(i32 %x, ptr %p) {
  %y = load i32, ptr %p, align 4
  %z = sub i32 %x, %y
  call void @use(i32 %z, i32 1) nounwind
  br label %end
end:
  ret void
}
define internal void @f.spec.8(i32 %x, ptr %p) {
  %y = load i32, ptr %p, align 4
  %z = sub i32 %x, %y
  call void @use(i32 %z, i32 3)
  br label %end
end:
  ret void
}
define internal void @f.spec.9(i32 %x, ptr %p) {
  %y = load i32, ptr %p, align 4
  %z = sub i32 %x, %y
  call void @use(i32 %z, i32 3)
  br label %end
end:
  ret void
}
define internal void @f.spec.10(i32 %x, ptr %p) {
  %y = load i32, ptr %p, align 4
  %z = sub i32 %x, %y
  call void @use(i32 %z, i32 1)
  br label %end, !llvm.loop !1
end:
  ret void
}
define internal void @f.spec.11(i32 %x, ptr %p) {
  %y = load i32, ptr %p, align 4
  %z = sub i32 %x, %y
  call void @use(i32 %z, i32 1)
  br label %end, !llvm.loop !3
end:
  ret void
}
define internal void @f.spec.12(i32 %x, ptr %p) section ".text.cold" {
  %y = load i32, ptr %p, align 4
  %z = sub i32 %x, %y
  call void @use(i32 %z, i32 1)
  br label %end
end:
  ret void
}
define internal void @unrelated.spec.0(i32 %x, ptr %p) {
  %y = load i32, ptr %p, align 4
  %z = sub i32 %x, %y
  call void @use(i32 %z, i32 1)
  br label %end
end:
  ret void
}

define i1 @caller(i32 %x, ptr %p) {
  call void @f.spec.0(i32 %x, ptr %p)
  call void @f.spec.1(i32 %x, ptr %p)
  call void @f.spec.2(i32 %x, ptr %p)
  call void @f.spec.3(i32 %x, ptr %p)
  call void @f.spec.4(i32 %x, ptr %p)
  call void @f.spec.5(i32 %x, ptr %p)
  call void @f.spec.6(i32 %x, ptr %p)
  call void @f.spec.7(i32 %x, ptr %p)
  call void @f.spec.8(i32 %x, ptr %p)
  call void @f.spec.9(i32 %x, ptr %p)
  call void @f.spec.10(i32 %x, ptr %p)
  call void @f.spec.11(i32 %x, ptr %p)
  call void @f.spec.12(i32 %x, ptr %p)
  call void @unrelated.spec.0(i32 %x, ptr %p)
  %same = icmp eq ptr %p, @f.spec.9
  ret i1 %same
}

!0 = !{i32 0, i32 9}
!1 = distinct !{!1, !2}
!2 = !{!"llvm.loop.mustprogress"}
!3 = distinct !{!3, !4}
!4 = !{!"llvm.loop.unroll.disable"}
