/* register_vm.c specialized by hand: its two programs, written in C. */
#include <stdint.h>
#include <stdio.h>

enum { ROUNDS = 36000, CELLS = 256 };

static uint32_t sieve(uint32_t limit) {
    uint32_t memory[CELLS], i = 0, count = 0;
    do
        memory[i % CELLS] = 0;
    while (++i < limit);
    i = 2;
    do {
        if (memory[i % CELLS] == 0) {
            count++;
            for (uint32_t multiple = i * i; multiple < limit; multiple += i)
                memory[multiple % CELLS] = 1;
        }
    } while (++i < limit);
    return count;
}

static uint32_t mix(uint32_t x) { return (x ^ x >> 13) * 40503; }

static uint32_t stir(uint32_t x) {
    for (uint32_t i = 0; i < 100; i++)
        x = mix(mix(x) - i);
    return x;
}

int main(void) {
    uint32_t primes = 0, stirred = 1;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        stirred = stir(stirred + round);
        primes += sieve(128 + stirred % 128);
    }
    printf("primes %u\nstirred %u\n", primes, stirred);
    return 0;
}
