/* brainfuck.c specialized by hand: its program, command by command. */
#include <stdint.h>
#include <stdio.h>

enum { ROUNDS = 18000, TAPE = 64 };

static size_t interpret(const uint8_t *input, char *output) {
    uint8_t tape[TAPE] = {0}, *p = tape;
    size_t written = 0;
    p[0] = input[0], p[1] = input[1];
    while (p[0]) {
        p[0]--;
        while (p[1])
            p[1]--, p[2]++, p[3]++;
        while (p[3])
            p[3]--, p[1]++;
    }
    p[1] = 0, p += 2;
    while (p[0]) {
        p[1] += 10;
        while (p[0]) {
            p[0]--, p++, p[0]--;
            while (p[0])
                p[1]++, p += 3;
            p++;
            while (p[0]) {
                p[0]++;
                while (p[0])
                    p[0]--, p[-1]++;
                p[1]++, p += 3;
            }
            p -= 5;
        }
        p[1] = 0, output[written++] = (char)(p[2] + 48), p[2] = 0;
        while (p[3])
            p[3]--, p[0]++;
    }
    return written;
}

int main(void) {
    uint32_t digest = 0;
    char digits[8];
    for (uint32_t round = 0; round < ROUNDS; round++) {
        const uint8_t input[] = {1 + round % 15, 1 + digest % 17};
        size_t length = interpret(input, digits);
        for (size_t i = 0; i < length; i++)
            digest = digest * 31 + (uint8_t)digits[i];
    }
    printf("digest %u\n", digest);
    return 0;
}
