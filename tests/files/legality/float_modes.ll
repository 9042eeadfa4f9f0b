; The rounding mode may change under strictfp, and a denormal may be flushed.
; options: --force
; unchanged
define double @strict() strictfp {
  %r = fadd double 1.0, 0x3FB999999999999A
  ret double %r
}

define double @flushed() "denormal-fp-math"="preserve-sign,preserve-sign" {
  %r = fmul double 0x0000000000000001, 1.0
  ret double %r
}
