; Text copied from a web page may hold a no-break space.
; error: 3:8 the character U+00A0
declare void @f()
