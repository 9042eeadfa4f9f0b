; A linker has made these internal. Each still has users that the module does not show, so none is deleted,
; trimmed, taken to get only the arguments in sight, or taken to keep its initializer.
; options: --force
; options: --whole-program
; unchanged
@canary = internal global i64 1
@gathered = internal global i32 2 #0
@unnamed = internal global i32 0 #1
@__llvm_coverage_names = internal constant [1 x ptr] [ptr @never_emitted]
@never_emitted = private constant [1 x i8] c"f"
declare void @use(i64, i32, i32, i32)

define internal i32 @probe(i32 %size, i32 %unused) {
  ret i32 %size
}

define internal i32 @stub(i32 %x, i32 %unused) section "stubs" {
  ret i32 %x
}

define internal void @uncalled_stub() "implicit-section-name"="stubs" {
  ret void
}

define void @main(i32 %n) "probe-stack"="probe" {
  %a = load i64, ptr @canary
  %b = load i32, ptr @gathered
  %c = call i32 @probe(i32 %n, i32 1)
  %d = call i32 @stub(i32 %n, i32 1)
  call void @use(i64 %a, i32 %b, i32 %c, i32 %d)
  ret void
}

attributes #0 = { "data-section"="items" }
attributes #1 = { "bss-section"="zeros" }

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"stack-protector-guard-symbol", !"canary"}
