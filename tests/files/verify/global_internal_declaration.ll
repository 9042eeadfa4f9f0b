; Nothing could define an internal declaration.
; error: 3: the declaration of `@f` cannot have `internal` linkage
declare internal void @f()
