; An alias must end somewhere.
; error: 3: `@a` leads into a cycle of aliases
@a = alias i8, ptr getelementptr (i8, ptr @b, i64 1)
@b = alias i8, ptr @a
