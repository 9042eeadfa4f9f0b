; A number that stands apart from its `!` must be defined too.
; error: 3:8 is not defined
!0 = !{! 1}
