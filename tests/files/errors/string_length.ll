; An escape is one byte.
; error: 3:24: this string has type `[3 x i8]`, but is used as `[7 x i8]`
@s = constant [7 x i8] c"a\0A\00"
