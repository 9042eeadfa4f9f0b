; The call that an earlier run left behind its tests is not guarded again.
; options: --force
; unchanged
@hook = global ptr @target
declare void @target()

define void @caller() {
entry:
  %f = load ptr, ptr @hook
  %is = icmp eq ptr %f, @target
  br i1 %is, label %direct, label %indirect
direct:
  call void @target()
  ret void
indirect:
  call void %f()
  ret void
}
