; gcov instruments later, and its report must list the unused function and the line that never runs.
; options: --whole-program
; unchanged
declare void @rare()

define void @unused() {
  ret void
}

define void @main() {
  br i1 false, label %never, label %end
never:
  call void @rare()
  br label %end
end:
  ret void
}

!llvm.gcov = !{!0}
!0 = !{!"a.gcno", !"a.gcda", !{}}
