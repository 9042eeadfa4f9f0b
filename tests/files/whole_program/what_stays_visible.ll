; options: --whole-program --export api_* --export counter
; check: @counter = global i32
; check: @hidden = internal global i32
; check: @gathered = global i32
; check: define void @api_open(
; check: define ptr @malloc(
; check: define ptr @_Znwm(
; check: define ptr @__asan_default_options(
; check: define void @listed(
; check: define void @from_assembly(
; check: define internal void @helper() {
; check-not: @unused
; check: define i32 @main(
module asm "call from_assembly"
$helper = comdat any
@counter = global i32 0
@hidden = hidden global i32 0
@gathered = global i32 0, section "table"
@llvm.used = appending global [1 x ptr] [ptr @listed], section "llvm.metadata"

define void @api_open() {
  ret void
}

define ptr @malloc(i64 %size) {
  ret ptr null
}

define ptr @_Znwm(i64 %size) {
  ret ptr null
}

define ptr @__asan_default_options() {
  ret ptr null
}

define void @listed() {
  ret void
}

define void @from_assembly() {
  ret void
}

define linkonce_odr void @helper() comdat {
  store i32 1, ptr @hidden
  ret void
}

define void @unused() {
  ret void
}

define i32 @main() {
  call void @helper()
  ret i32 0
}
