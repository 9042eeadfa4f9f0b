/* A register machine keeps all its state in a struct, and dispatches through a table of handlers. */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum { ROUNDS = 36000, CELLS = 256 };
enum { HALT, SET, MOVE, ADD, ADDI, SUB, MUL, XOR, SHR, LOAD, STORE, JUMP, BRANCH_LESS, BRANCH_ZERO, CALL, RETURN };

#define OP(op, a, b, c) ((uint32_t)(op) | (a) << 8 | (b) << 12 | (uint32_t)(c) << 16)

struct machine {
    const uint32_t *code;
    uint32_t pc, link;
    bool running;
    uint32_t registers[8];
    uint32_t memory[CELLS];
};

/* Counts the primes below r0 with a sieve. */
static const uint32_t sieve[] = {
    /*  0 */ OP(SET, 1, 0, 0), OP(SET, 7, 0, 0), OP(SET, 6, 0, 1),
    /*  3 */ OP(STORE, 7, 1, 0), OP(ADDI, 1, 1, 1), OP(BRANCH_LESS, 1, 0, 3),
    /*  6 */ OP(SET, 1, 0, 2), OP(SET, 2, 0, 0),
    /*  8 */ OP(LOAD, 3, 1, 0), OP(BRANCH_ZERO, 3, 0, 11), OP(JUMP, 0, 0, 17),
    /* 11 */ OP(ADDI, 2, 2, 1), OP(MUL, 4, 1, 1), OP(JUMP, 0, 0, 16),
    /* 14 */ OP(STORE, 6, 4, 0), OP(ADD, 4, 4, 1),
    /* 16 */ OP(BRANCH_LESS, 4, 0, 14),
    /* 17 */ OP(ADDI, 1, 1, 1), OP(BRANCH_LESS, 1, 0, 8),
    /* 19 */ OP(MOVE, 0, 2, 0), OP(HALT, 0, 0, 0),
};

/* Stirs r0 with a subroutine, which is called from two places. */
static const uint32_t stir[] = {
    /*  0 */ OP(SET, 1, 0, 0), OP(SET, 2, 0, 100),
    /*  2 */ OP(CALL, 0, 0, 8), OP(SUB, 0, 0, 1), OP(CALL, 0, 0, 8),
    /*  5 */ OP(ADDI, 1, 1, 1), OP(BRANCH_LESS, 1, 2, 2), OP(HALT, 0, 0, 0),
    /*  8 */ OP(SHR, 3, 0, 13), OP(XOR, 0, 0, 3), OP(SET, 3, 0, 40503), OP(MUL, 0, 0, 3), OP(RETURN, 0, 0, 0),
};

static uint32_t *first(struct machine *m, uint32_t word) { return &m->registers[word >> 8 & 7]; }
static uint32_t second(const struct machine *m, uint32_t word) { return m->registers[word >> 12 & 7]; }
static uint32_t third(const struct machine *m, uint32_t word) { return m->registers[word >> 16 & 7]; }

static void op_halt(struct machine *m, uint32_t word) { (void)word, m->running = false; }
static void op_set(struct machine *m, uint32_t word) { *first(m, word) = word >> 16; }
static void op_move(struct machine *m, uint32_t word) { *first(m, word) = second(m, word); }
static void op_add(struct machine *m, uint32_t word) { *first(m, word) = second(m, word) + third(m, word); }
static void op_addi(struct machine *m, uint32_t word) { *first(m, word) = second(m, word) + (word >> 16); }
static void op_sub(struct machine *m, uint32_t word) { *first(m, word) = second(m, word) - third(m, word); }
static void op_mul(struct machine *m, uint32_t word) { *first(m, word) = second(m, word) * third(m, word); }
static void op_xor(struct machine *m, uint32_t word) { *first(m, word) = second(m, word) ^ third(m, word); }
static void op_shr(struct machine *m, uint32_t word) { *first(m, word) = second(m, word) >> (word >> 16); }
static void op_load(struct machine *m, uint32_t word) { *first(m, word) = m->memory[second(m, word) % CELLS]; }
static void op_store(struct machine *m, uint32_t word) { m->memory[second(m, word) % CELLS] = *first(m, word); }
static void op_jump(struct machine *m, uint32_t word) { m->pc = word >> 16; }

static void op_branch_less(struct machine *m, uint32_t word) {
    m->pc = *first(m, word) < second(m, word) ? word >> 16 : m->pc;
}

static void op_branch_zero(struct machine *m, uint32_t word) {
    if (*first(m, word) == 0)
        m->pc = word >> 16;
}

static void op_call(struct machine *m, uint32_t word) {
    m->link = m->pc;
    m->pc = word >> 16;
}

static void op_return(struct machine *m, uint32_t word) { (void)word, m->pc = m->link; }

static void (*const handlers[])(struct machine *, uint32_t) = {
    op_halt, op_set,  op_move,  op_add,  op_addi,        op_sub,         op_mul,  op_xor,
    op_shr,  op_load, op_store, op_jump, op_branch_less, op_branch_zero, op_call, op_return,
};

static uint32_t fetch(struct machine *m) { return m->code[m->pc++]; }

static void run(struct machine *m) {
    while (m->running) {
        uint32_t word = fetch(m);
        handlers[word & 0xff](m, word);
    }
}

static uint32_t call(const uint32_t *code, uint32_t argument) {
    struct machine m;
    m.code = code;
    m.pc = 0;
    m.running = true;
    m.registers[0] = argument;
    run(&m);
    return m.registers[0];
}

int main(void) {
    uint32_t primes = 0, stirred = 1;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        stirred = call(stir, stirred + round);
        primes += call(sieve, 128 + stirred % 128);
    }
    printf("primes %u\nstirred %u\n", primes, stirred);
    return 0;
}
