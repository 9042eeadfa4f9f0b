/* tree_eval.c specialized by hand: its two trees, written in C. */
#include <stdint.h>
#include <stdio.h>

enum { ROUNDS = 40000 };

static uint64_t fib(uint64_t n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }

static uint64_t horner(uint64_t n) {
    uint64_t r = 1;
    for (uint64_t i = 0; i < 50; i++)
        r = (r * n + i) % 1000003;
    return r;
}

int main(void) {
    uint64_t sum = 0, digest = 0;
    for (uint64_t round = 0; round < ROUNDS; round++) {
        digest = horner(digest + round);
        sum += fib(5 + digest % 7);
    }
    printf("sum %llu\ndigest %llu\n", (unsigned long long)sum, (unsigned long long)digest);
    return 0;
}
