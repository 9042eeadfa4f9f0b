; The `[` of a colour code opens no bracket.
; error: 4:1 colour codes
declare void @f()
[32m; green[0m
declare void @g()
