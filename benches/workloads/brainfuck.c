/* A Brainfuck interpreter, which finds matching brackets by scanning, runs one program on many inputs. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { ROUNDS = 18000, TAPE = 64 };

/* Reads two numbers, multiplies them, and writes the digits of the product, the last first. */
static const char program[] =
    ",>,<[->[->+>+<<]>>[-<<+>>]<<<]>[-]>"
    "[>++++++++++<[->-[>+>>]>[+[-<+>]>+>>]<<<<<]>[-]>"
    "++++++++++++++++++++++++++++++++++++++++++++++++.[-]>[-<<<+>>>]<<<]";

static size_t interpret(const char *code, const uint8_t *input, char *output) {
    uint8_t tape[TAPE];
    memset(tape, 0, sizeof tape);
    size_t head = 0, written = 0;
    for (const char *at = code; *at; at++) {
        switch (*at) {
        case '>': head++; break;
        case '<': head--; break;
        case '+': tape[head]++; break;
        case '-': tape[head]--; break;
        case '.': output[written++] = (char)tape[head]; break;
        case ',': tape[head] = *input++; break;
        case '[':
            if (tape[head] == 0)
                for (int depth = 1; depth > 0;) {
                    at++;
                    depth += (*at == '[') - (*at == ']');
                }
            break;
        case ']':
            if (tape[head] != 0)
                for (int depth = 1; depth > 0;) {
                    at--;
                    if (*at == ']')
                        depth++;
                    else if (*at == '[')
                        depth--;
                }
            break;
        }
    }
    return written;
}

int main(void) {
    uint32_t digest = 0;
    char digits[8];
    for (uint32_t round = 0; round < ROUNDS; round++) {
        const uint8_t input[] = {1 + round % 15, 1 + digest % 17};
        size_t length = interpret(program, input, digits);
        for (size_t i = 0; i < length; i++)
            digest = digest * 31 + (uint8_t)digits[i];
    }
    printf("digest %u\n", digest);
    return 0;
}
