; A hook knows a function by its address, and may read its arguments. Only `@off` has none.
; options: --force
; clones: 1
; check: @off.spec.
; count: 8 call void @sink(i32 %k)
declare void @sink(i32)

define internal void @entry(i32 %k) "instrument-function-entry"="__cyg_profile_func_enter" {
  call void @sink(i32 %k)
  ret void
}

define internal void @exit(i32 %k) "instrument-function-exit"="__cyg_profile_func_exit" {
  call void @sink(i32 %k)
  ret void
}

define internal void @late_entry(i32 %k) "instrument-function-entry-inlined"="mcount" {
  call void @sink(i32 %k)
  ret void
}

define internal void @late_exit(i32 %k) "instrument-function-exit-inlined"="__cyg_profile_func_exit" {
  call void @sink(i32 %k)
  ret void
}

define internal void @fentry(i32 %k) "fentry-call"="true" {
  call void @sink(i32 %k)
  ret void
}

define internal void @xray(i32 %k) "function-instrument"="xray-always" {
  call void @sink(i32 %k)
  ret void
}

define internal void @large(i32 %k) "xray-instruction-threshold"="1" {
  call void @sink(i32 %k)
  ret void
}

define internal void @patchable(i32 %k) "patchable-function-entry"="5" {
  call void @sink(i32 %k)
  ret void
}

define void @off(i32 %n) "patchable-function-entry"="0" "function-instrument"="xray-never" {
  call void @sink(i32 %n)
  ret void
}

define void @main() {
  call void @entry(i32 1)
  call void @exit(i32 1)
  call void @late_entry(i32 1)
  call void @late_exit(i32 1)
  call void @fentry(i32 1)
  call void @xray(i32 1)
  call void @large(i32 1)
  call void @patchable(i32 1)
  call void @off(i32 1)
  ret void
}
