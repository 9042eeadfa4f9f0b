// `strtol`, `strtod` and `scanf`.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#define EACH(i, array) for (unsigned i = 0; i < sizeof array / sizeof *array; i++)
#define CONVERT(format, call) do { errno = 0; end = (char *)text; printf(" " format, call); printf("/%td/%d", end - text, errno); } while (0)

static const char *texts[] = {
    "", " ", "-", "+7", " \t\v-12x", "0", "-0", "010", "08", "0x", "0xg", "0X1f", "-0x10", "0b11", "zz", "- 1",
    "2147483648", "9223372036854775807", "9223372036854775808", "-9223372036854775808", "-9223372036854775809",
    "18446744073709551615", "18446744073709551616", "-18446744073709551616", "000000000000000000000000000001",
    ".", ".5", "5.", "0.", ".e1", "1e", "1e+", "1E-2x", "0.1", "1e23", "9007199254740993", "9007199254740993.0000001",
    "1e38", "1e39", "1e308", "1e309", "1e-310", "2e-324", "3e-324", "1e-400", "1e4932", "1e5000", "1e-4950",
    "1e99999999999", "1e-99999999999", "0e99999999999", "0x.", "0x.8", "0x1p", "0x1.8p1", "0x1p-1074", "0x1p-1075",
    "0x1.fffffffffffff8p1023", "0x1.00000000000008000001p0", "0x1p99999", "0x1p-99999", "0x0p99999",
    "in", "inf", "-INFINITY", "infin", "nan", "-nan", "nan(", "nan()", "nan(0x12)", "nan(a_b)", "1,5"};

static void scan_integers(const char *text, const char *format) {
    int a = -7, b = -7, c = -7, count = sscanf(text, format, &a, &b, &c);
    printf("'%s' '%s': %d, %d %d %d\n", text, format, count, a, b, c);
}

static void scan_text(const char *text, const char *format) {
    char a[16] = "########", b[16] = "########";
    int count = sscanf(text, format, a, b);
    printf("'%s' '%s': %d, '%s' '%s'\n", text, format, count, a, b);
}

int main(void) {
    static const int bases[] = {0, 1, 2, 8, 10, 16, 36};
    EACH(i, texts) {
        const char *text = texts[i];
        char *end;
        printf("'%s' %d %ld %a", text, atoi(text), atol(text), atof(text));
        EACH(b, bases) {
            CONVERT("%ld", strtol(text, &end, bases[b]));
            CONVERT("%lu", strtoul(text, &end, bases[b]));
        }
        CONVERT("%a", strtof(text, &end));
        CONVERT("%a", strtod(text, &end));
        CONVERT("%La", strtold(text, &end));
        puts("");
    }

    static const char *inputs[] = {"", "  ", "x", "-", "1", "1 ", "12345 -6", "1,2", "1 , 2", "017 +9", "5%6", "99999999999"};
    static const char *formats[] = {"%d%d", "%i %u", "%2d%3x%n", "%d,%d", "%d ,%d", "%*d%o", " %n%d%n",
                                    "%d%%%d", "%hhd%hd", "x%d", ""};
    EACH(i, inputs) EACH(f, formats) scan_integers(inputs[i], formats[f]);
    scan_integers("0x1f 0XA ff", "%i%x%X");
    static const char *words[] = {"", " ", "ab cd", " abc", "a-]z", "a\nb"};
    static const char *word_formats[] = {"%s%s", "%2s%c", "%c %c", "%3c%s", "%[a-c]%[^z]", "%[]a-]%s", "%[^\n]%*c%1[a-z]"};
    EACH(i, words) EACH(f, word_formats) scan_text(words[i], word_formats[f]);

    float single; double twice, cut; long double longest; long wide;
    printf("%d\n", sscanf("0.1 -1e-3 inf 1.2345678", "%f%lg%Lf%4lf%ld", &single, &twice, &longest, &cut, &wide));
    printf("%a %a %La %a %ld\n", single, twice, longest, cut, wide);
}
