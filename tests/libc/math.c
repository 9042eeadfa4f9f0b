// Results to a few digits, since the last bits may differ; special values and `errno` exactly.
#include <errno.h>
#include <math.h>
#include <stdio.h>

#define EACH(i, array) for (unsigned i = 0; i < sizeof array / sizeof *array; i++)
#define SHOW(format, call) do { errno = 0; printf(" " format, call); printf("/%d", errno); } while (0)
#define UNARY(name) EACH(i, values) { double x = values[i]; printf(#name " %g", x); SHOW("%.12g", name(x)); SHOW("%.4g", name##f(x)); puts(""); }
#define BINARY(name) EACH(i, values) EACH(j, values) { double x = values[i], y = values[j]; \
    printf(#name " %g %g", x, y); SHOW("%.12g", name(x, y)); SHOW("%.4g", name##f(x, y)); puts(""); }

static const double values[] = {0, -0.0, 0.5, 1, -1, 2.5, -2, 1000, -1000, INFINITY, -INFINITY, NAN};

int main(void) {
    UNARY(sqrt) UNARY(cbrt) UNARY(exp) UNARY(exp2) UNARY(expm1) UNARY(log) UNARY(log2) UNARY(log10) UNARY(log1p)
    UNARY(sin) UNARY(cos) UNARY(tan) UNARY(asin) UNARY(acos) UNARY(atan) UNARY(sinh) UNARY(cosh) UNARY(tanh)
    UNARY(asinh) UNARY(acosh) UNARY(atanh) UNARY(erf) UNARY(erfc) UNARY(tgamma)
    UNARY(floor) UNARY(ceil) UNARY(trunc) UNARY(round) UNARY(rint) UNARY(nearbyint) UNARY(fabs)
    BINARY(pow) BINARY(atan2) BINARY(hypot) BINARY(fmod) BINARY(remainder) BINARY(fdim) BINARY(copysign)
    BINARY(fmin) BINARY(fmax)
    EACH(i, values) {
        double x = values[i], whole;
        int exponent;
        printf("%ld %ld %g %g %g", lround(x), lrintf(x), frexp(x, &exponent), modf(x, &whole), fma(x, 3, 1));
        SHOW("%g", ldexp(x, 1020));
        SHOW("%g", scalbnf(x, -200));
        printf(" %d %g\n", exponent, whole);
    }
    // `fma` never sets `errno`. The others do for a result that rounds up to the least subnormal.
    SHOW("%g", fma(1e308, 1e308, 1));
    SHOW("%g", fmaf(3e38, 3e38, 1));
    SHOW("%g", fabs(fma(INFINITY, 0, 1)));
    SHOW("%g", expf(-103.5));
    SHOW("%g", expf(-103));
    SHOW("%g", exp2f(-149.5));
    SHOW("%g", exp2f(-149));
    SHOW("%g", powf(2, -149.5));
    SHOW("%g", powf(2, -149));
    puts("");
}
