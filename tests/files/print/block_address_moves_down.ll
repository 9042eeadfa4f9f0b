; LLVM forgets a function's numbers at its end, so a block whose address moves below it needs a name.
; options: --passes propagate
; check: @target = constant ptr blockaddress(@f, %addressed.1)
; check: indirectbr ptr %addressed.0, [label %addressed.1]
; check: addressed.1:
; check: ret ptr blockaddress(@f, %addressed.1)
@target = constant ptr blockaddress(@f, %1)

define void @f(ptr %addressed.0) noinline optnone {
  indirectbr ptr %addressed.0, [label %1]
1:
  ret void
}

define ptr @g() {
  %address = load ptr, ptr @target
  ret ptr %address
}
