; A bundle may hold a `!DIArgList` too, whatever its tag.
; command: fmt
; llvm: 22
; check: call void @g() [ "!DIArgList"(i32 %x, metadata !DIArgList(i32 %x, ptr @g)), "b"() ]
declare void @g()

define void @f(i32 %x) {
  call void @g() [ "!DIArgList"(i32 %x, metadata !DIArgList(i32 %x, ptr @g)), "b"() ]
  ret void
}
