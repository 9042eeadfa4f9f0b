// A stack machine and one program for it. The machine is unfolded into the program's own loop.
#include <stdio.h>
#include <stdlib.h>

enum { PUSH, LOAD, STORE, ADD, MULTIPLY, JUMP_IF, RETURN };

static long run(const signed char *code, long argument) {
    long stack[8], variables[2] = {argument, 0};
    int top = 0;
    for (int pc = 0;;) {
        switch (code[pc++]) {
        case PUSH: stack[top++] = code[pc++]; break;
        case LOAD: stack[top++] = variables[code[pc++]]; break;
        case STORE: variables[code[pc++]] = stack[--top]; break;
        case ADD: top--, stack[top - 1] += stack[top]; break;
        case MULTIPLY: top--, stack[top - 1] *= stack[top]; break;
        case JUMP_IF: pc = stack[--top] ? code[pc] : pc + 1; break;
        default: return stack[--top];
        }
    }
}

// do { sum += n * n; } while (--n); return sum;
static const signed char sum_of_squares[] = {
    LOAD, 1, LOAD, 0, LOAD, 0, MULTIPLY, ADD, STORE, 1,
    LOAD, 0, PUSH, -1, ADD, STORE, 0,
    LOAD, 0, JUMP_IF, 0,
    LOAD, 1, RETURN,
};

int main(int count, char **arguments) {
    long n = count > 1 ? atol(arguments[1]) : 100;
    printf("%ld\n", n > 0 ? run(sum_of_squares, n) : 0);
}
