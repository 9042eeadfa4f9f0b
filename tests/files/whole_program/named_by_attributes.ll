; LLVM adds uses of the symbols that these strings spell. The values of common settings are not symbols.
; options: --whole-program
; count: 1 internal
; check: @canary = global i64
; check: define internal void @all(
; count: 0 @unused
; count: 5 define void
; count: 1 @wide(
; count: 1 @included
; check: define i32 @main(
@canary = global i64 1
@included = global i8 0
declare void @llvm.trap()
declare double @scalar(double)

define void @probe() {
  ret void
}

define void @"\01hook"() {
  ret void
}

define void @on_trap() {
  ret void
}

define <2 x double> @wide(<2 x double> %x) {
  ret <2 x double> %x
}

define void @from_a_later_llvm() {
  ret void
}

define void @offered() "wasm-export-name"="entry" {
  ret void
}

define void @all() {
  ret void
}

define void @unused() {
  ret void
}

define i32 @main() #0 {
  call void @all()
  %x = call double @scalar(double 1.0) "vector-function-abi-variant"="_ZGV_LLVM_N2v_scalar(wide)"
  call void @llvm.trap() "trap-func-name"="on\5Ftrap"
  unreachable
}

attributes #0 = { "probe-stack"="probe" "instrument-function-exit-inlined"="\01hook" "later"="from_a_later_llvm" "frame-pointer"="all" }

!llvm.module.flags = !{!0}
!llvm.linker.options = !{!1}
!0 = !{i32 1, !"stack-protector-guard-symbol", !"canary"}
!1 = !{!"/include:included"}
