; A comment after the `!` does not hide a reference from the check.
; error: 3:8 is not defined
!0 = !{!/**/1}
