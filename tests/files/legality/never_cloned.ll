; Each function has one reason that not even --force overrides.
; options: --force
; unchanged
$group = comdat any
@private_to_group = internal global i32 0, comdat($group)
@label = global ptr blockaddress(@labelled, %next)
declare void @sink(i32)
declare void @barrier() noduplicate
declare void @llvm.localescape(...)

define weak void @replaceable(i32 %k) {
  call void @sink(i32 %k)
  ret void
}

define internal void @frozen(i32 %k) noinline optnone {
  call void @sink(i32 %k)
  ret void
}

define void @single(i32 %k) noduplicate {
  call void @sink(i32 %k)
  ret void
}

define void @holds_barrier(i32 %k) {
  call void @barrier()
  call void @sink(i32 %k)
  ret void
}

define void @labelled(i32 %k) {
  br label %next
next:
  call void @sink(i32 %k)
  ret void
}

define void @escapes(i32 %k) {
  %slot = alloca i32
  call void (...) @llvm.localescape(ptr %slot)
  store i32 %k, ptr %slot
  ret void
}

define void @coroutine(i32 %k) presplitcoroutine {
  call void @sink(i32 %k)
  ret void
}

define void @marker(i32 %k) noinline {
  call void asm sideeffect "nop\0Amarker_label: nop", "r"(i32 %k)
  ret void
}

define linkonce_odr void @group(i32 %k) comdat {
  store i32 %k, ptr @private_to_group
  ret void
}

define void @main() {
  call void @replaceable(i32 1)
  call void @frozen(i32 1)
  call void @single(i32 1)
  call void @holds_barrier(i32 1)
  call void @labelled(i32 1)
  call void @escapes(i32 1)
  call void @coroutine(i32 1)
  call void @marker(i32 1)
  call void @group(i32 1)
  ret void
}
