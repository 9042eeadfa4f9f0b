/* Sums a formula in x over a range. The formula is an argument, in reverse Polish notation, so no proof can reach it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum opcode { END, NUMBER, VARIABLE, ADD, SUBTRACT, MULTIPLY };

static int *compile(const char *text) {
    int *code = calloc(strlen(text) + 1, sizeof *code);
    for (int *word = code; word && *text; text++, word++)
        *word = *text == 'x' ? VARIABLE
              : *text == '+' ? ADD
              : *text == '-' ? SUBTRACT
              : *text == '*' ? MULTIPLY
                             : NUMBER | (*text & 15) << 8;
    return code;
}

__attribute__((noinline)) static unsigned evaluate(const int *pc, unsigned x) {
    unsigned stack[16] = {0}, top = 0;
    for (;; pc++) {
        unsigned below = (top - 1) % 16;
        switch (*pc & 255) {
        case NUMBER: stack[top = (top + 1) % 16] = *pc >> 8; break;
        case VARIABLE: stack[top = (top + 1) % 16] = x; break;
        case ADD: stack[below] += stack[top], top = below; break;
        case SUBTRACT: stack[below] -= stack[top], top = below; break;
        case MULTIPLY: stack[below] *= stack[top], top = below; break;
        default: return stack[top];
        }
    }
}

int main(int argc, char **argv) {
    int *code = compile(argc > 1 ? argv[1] : "x");
    if (!code) return 1;
    unsigned sum = 0;
    for (unsigned x = 0; x < 1000; x++) sum += evaluate(code, x);
    printf("%u\n", sum);
    free(code);
    return 0;
}
