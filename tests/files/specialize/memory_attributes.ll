; The clone reads a global by name, so it and its call say so. The group that others share stays.
; options: --passes promote,propagate,specialize --force
; check: define i32 @peek(ptr noalias %p) #0
; check: define internal i32 @peek.spec.{{\d+}}(ptr %p) nounwind memory(read)
; check: call i32 @peek.spec.{{\d+}}(ptr @cell) nounwind memory(read)
; check: attributes #0 = { nounwind memory(argmem: read) }
@cell = global i32 0

define i32 @peek(ptr noalias %p) #0 {
  %v = load i32, ptr %p
  ret i32 %v
}

define i32 @main() {
  %v = call i32 @peek(ptr noalias @cell) #0
  ret i32 %v
}

attributes #0 = { nounwind memory(argmem: read) }
