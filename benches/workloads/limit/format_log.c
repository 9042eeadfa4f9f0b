/* format_log.c specialized by hand: each format is a sequence of calls. */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define INLINE static inline __attribute__((always_inline))
#define PUT(text) (memcpy(end, text, sizeof text - 1), end += sizeof text - 1)

enum { ROUNDS = 1500000 };

INLINE char *put_padded(char *out, const char *text, int length, bool left, char fill, int width) {
    for (int i = length; !left && i < width; i++)
        *out++ = fill;
    for (int i = 0; i < length; i++)
        *out++ = text[i];
    for (int i = length; left && i < width; i++)
        *out++ = ' ';
    return out;
}

INLINE char *put_number(char *out, unsigned value, unsigned base, int width) {
    char digits[12], *start = digits + sizeof digits;
    do
        *--start = "0123456789abcdef"[value % base];
    while (value /= base);
    return put_padded(out, start, (int)(digits + sizeof digits - start), false, '0', width);
}

int main(void) {
    static const char *const levels[] = {"info", "warning", "error", "debug"};
    char line[256];
    uint32_t digest = 0;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        char *end = line;
        const char *level = levels[digest >> 30];
        int change = (int)(digest % 19) - 9;
        PUT("["), end = put_number(end, round / 60 % 24, 10, 2);
        PUT(":"), end = put_number(end, round % 60, 10, 2);
        PUT("] "), end = put_padded(end, level, (int)strlen(level), true, ' ', 7);
        PUT(" request "), end = put_number(end, digest & 0xfff, 16, 4);
        PUT(" from worker "), *end++ = (char)('a' + round % 26);
        PUT(" was answered after "), end = put_number(end, round % 300, 10, 0);
        PUT(" ms, and the queue changed by ");
        if (change < 0)
            *end++ = '-';
        end = put_number(end, (unsigned)(change < 0 ? -change : change), 10, 0);
        PUT(" ("), end = put_number(end, round % 100, 10, 0);
        PUT("% full)\n");
        digest = digest * 31 + (uint32_t)(end - line) + (uint8_t)line[round % 64];
    }
    printf("digest %u\n", digest);
    return 0;
}
