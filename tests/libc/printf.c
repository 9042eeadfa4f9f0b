// Every conversion, under flags, widths and precisions, on boundary values.
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define EACH(i, array) for (unsigned i = 0; i < sizeof array / sizeof *array; i++)

static const char *shapes[] = {"",    "#",   "+",   " ",  "-12",   "012",    "+012", "#012", "-012",
                               ".0",  "#.0", ".1",  ".3", "012.3", "- 9.2",  ".17",  "#.17", ".40", "'"};

static void show(const char *conversion, ...) {
    EACH(i, shapes) {
        char format[32];
        va_list list;
        sprintf(format, "%%%s%s", shapes[i], conversion);
        va_start(list, conversion);
        printf("%s [", format);
        printf("] %d\n", vprintf(format, list));
        va_end(list);
    }
}

int main(void) {
    static const long integers[] = {0, 1, -1, 200, 70000, INT_MIN, LONG_MIN, LONG_MAX};
    static const char *narrow[] = {"d", "i", "u", "o", "x", "X", "b", "hhd", "hhu", "hd", "hx"};
    static const char *wide[] = {"ld", "llu", "zx", "jd", "to", "p"};
    EACH(i, integers) {
        EACH(c, narrow) show(narrow[c], (int)integers[i]);
        EACH(c, wide) show(wide[c], integers[i]);
    }
    show("c", 'x');
    show("s", "hello");
    show("s", "");
    show("s", (char *)0);
    show("%");

    static const double doubles[] = {0,       -0.0,    0.5,     1.5,          2.5,      0.125,     0.05, 0.1,
                                     9.9999996, 1e-4,  9.9999e-5, 123456.5,   1e6,      1e23,      -1.0 / 3,
                                     DBL_MAX, DBL_MIN, DBL_TRUE_MIN, 0x1.ff8p0, 0x1.08p0, INFINITY, NAN, -NAN};
    static const char *floats[] = {"f", "e", "g", "a", "G", "A", "lF"};
    EACH(i, doubles) EACH(c, floats) show(floats[c], doubles[i]);
    static const long double longs[] = {0, 1, 0.1L, -15.9L, 0xf.8p0L, 1e30L, -INFINITY, NAN};
    static const char *long_floats[] = {"Lf", "Le", "Lg", "La"};
    EACH(i, longs) EACH(c, long_floats) show(long_floats[c], longs[i]);
    printf("%Lg %La %Lg %La %Lf\n", LDBL_MAX, LDBL_MAX, LDBL_TRUE_MIN, LDBL_TRUE_MIN, LDBL_MAX);
    printf("%.1100f\n", DBL_TRUE_MIN);

    unsigned long bits = 1;
    for (int i = 0; i < 500; i++) {
        double any, small = (bits >> 44) / 1024.0;
        bits = bits * 6364136223846793005 + 1442695040888963407;
        memcpy(&any, &bits, sizeof any);
        printf("%.*g %.*e %.*a %.*f %g\n", i % 20, any, i % 20, any, i % 15, any, i % 11, small, small);
    }

    char buffer[8] = "#######", unterminated[2] = {'a', 'b'}, count;
    printf("[%*d] [%*d] [%.*f] [%.2s]%hhn\n", 4, 1, -4, 1, -1, 0.5, unterminated, &count);
    printf("%d %d\n", count, snprintf(0, 0, "%1000d", 1));
    for (int size = 0; size < 8; size++) printf("%d %s\n", snprintf(buffer, size, "%s%3d", "ab", 7), buffer);
}
