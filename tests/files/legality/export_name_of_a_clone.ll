; WebAssembly exports a function by this attribute, and refuses a second export of one name.
; clones: 1
; count: 1 "wasm-export-name"
declare void @a()

define void @apply(ptr %f) "wasm-export-name"="apply" {
  call void %f()
  ret void
}

define void @main() {
  call void @apply(ptr @a)
  ret void
}
