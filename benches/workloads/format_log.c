/* A formatter like printf writes log lines with fixed formats. It knows %c %s %d %u %x, a width, - and 0. */
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { ROUNDS = 1500000 };

struct conversion { bool left; char fill; int width; };

static const char *parse(const char *format, struct conversion *c) {
    *c = (struct conversion){false, ' ', 0};
    for (; *format == '-' || *format == '0'; format++) {
        if (*format == '-')
            c->left = true;
        else
            c->fill = '0';
    }
    for (; *format >= '0' && *format <= '9'; format++)
        c->width = 10 * c->width + *format - '0';
    return format;
}

static char *put_padded(char *out, const char *text, int length, const struct conversion *c) {
    for (int i = length; !c->left && i < c->width; i++)
        *out++ = c->fill;
    for (int i = 0; i < length; i++)
        *out++ = text[i];
    for (int i = length; c->left && i < c->width; i++)
        *out++ = ' ';
    return out;
}

static char *put_number(char *out, unsigned value, unsigned base, const struct conversion *c) {
    char digits[12], *start = digits + sizeof digits;
    do
        *--start = "0123456789abcdef"[value % base];
    while (value /= base);
    return put_padded(out, start, (int)(digits + sizeof digits - start), c);
}

static char *format_list(char *out, const char *format, va_list args) {
    for (; *format; format++) {
        if (*format != '%') {
            *out++ = *format;
            continue;
        }
        struct conversion c;
        format = parse(format + 1, &c);
        switch (*format) {
        case 'c': *out++ = (char)va_arg(args, int); break;
        case 's': {
            const char *text = va_arg(args, const char *);
            out = put_padded(out, text, (int)strlen(text), &c);
            break;
        }
        case 'd': {
            int value = va_arg(args, int);
            if (value < 0)
                *out++ = '-';
            out = put_number(out, value < 0 ? -(unsigned)value : (unsigned)value, 10, &c);
            break;
        }
        case 'u':
        case 'x': out = put_number(out, va_arg(args, unsigned), *format == 'x' ? 16 : 10, &c); break;
        default: *out++ = *format;
        }
    }
    return out;
}

static char *format(char *out, const char *text, ...) {
    va_list args;
    va_start(args, text);
    out = format_list(out, text, args);
    va_end(args);
    return out;
}

int main(void) {
    static const char *const levels[] = {"info", "warning", "error", "debug"};
    char line[256];
    uint32_t digest = 0;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        char *end = format(line, "[%02u:%02u] %-7s ", round / 60 % 24, round % 60, levels[digest >> 30]);
        end = format(end, "request %04x from worker %c was answered after %u ms", digest & 0xfff, 'a' + round % 26, round % 300);
        end = format(end, ", and the queue changed by %d (%u%% full)\n", (int)(digest % 19) - 9, round % 100);
        digest = digest * 31 + (uint32_t)(end - line) + (uint8_t)line[round % 64];
    }
    printf("digest %u\n", digest);
    return 0;
}
