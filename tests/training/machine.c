// The interpreter of `machine.ll`, with its guest on the heap and its output behind a pointer.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void print(unsigned sum) { printf("%u\n", sum); }
static void (*volatile output)(unsigned) = print;

__attribute__((noinline)) void run(const char *pc, int left) {
    const char *mark = pc;
    for (unsigned sum = 0;;) {
        switch (*pc++) {
        case 'i': sum += 1; break;
        case 'd': sum *= 3; break;
        case 'x': sum ^= sum >> 3; break;
        case 'p': output(sum); break;
        case '[': mark = pc; break;
        case ']': if (--left > 0) pc = mark; break;
        default: return;
        }
    }
}

int main(int argc, char **argv) { run(strdup(argv[1]), atoi(argv[2])); }
