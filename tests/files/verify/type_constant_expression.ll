; Constant expressions follow the rules of instructions, however deep they are.
; error: 4: use `ptrtoint`
@a = global i32 0
@b = global [1 x i64] [i64 bitcast (ptr @a to i64)]
