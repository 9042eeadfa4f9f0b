; The first byte of a big-endian integer is its highest.
; options: --passes promote,propagate
; check: ret i8 1
; check: ret i16 772
target datalayout = "E"

define i8 @first_byte() {
  %s = alloca i32
  store i32 16909060, ptr %s
  %byte = load i8, ptr %s
  ret i8 %byte
}

define i16 @joined() {
  %s = alloca i16
  store i8 3, ptr %s
  %second = getelementptr i8, ptr %s, i64 1
  store i8 4, ptr %second
  %both = load i16, ptr %s
  ret i16 %both
}
