/* Each function overflows a stack of 8 MiB if a rewrite keeps LLVM from making a loop of it. */
#include <stdio.h>

#define NOINLINE __attribute__((noinline))

enum { HALT, ADD, LOOP };
static const unsigned char three_sums[] = {ADD, 1, ADD, 2, ADD, 7, LOOP, 6, HALT};
static const unsigned char one_sum[] = {ADD, 4, LOOP, 2, HALT};
static unsigned total;

static unsigned accumulate(const unsigned char *pc, unsigned n) {
    switch (*pc) {
    case ADD: return pc[1] * n + accumulate(pc + 2, n);
    case LOOP: return n ? accumulate(pc - pc[1], n - 1) : accumulate(pc + 2, n);
    default: return 0;
    }
}

static unsigned dispatch(const unsigned char *pc, unsigned n);
static unsigned plus(unsigned a, unsigned b) { return a + b; }
static unsigned add(const unsigned char *pc, unsigned n) {
    unsigned product = pc[1] * n;
    return plus(product, dispatch(pc + 2, n));
}
static unsigned loop(const unsigned char *pc, unsigned n) {
    return n ? dispatch(pc - pc[1], n - 1) : dispatch(pc + 2, n);
}
static unsigned dispatch(const unsigned char *pc, unsigned n) {
    return *pc == ADD ? add(pc, n) : *pc == LOOP ? loop(pc, n) : 0;
}

/* These rely on jumps, before and after. */
typedef unsigned handler(const unsigned char *pc, unsigned n, unsigned sum);
static handler on_halt, on_add, on_loop;
static handler *const handlers[] = {on_halt, on_add, on_loop};
static unsigned on_halt(const unsigned char *pc, unsigned n, unsigned sum) { return sum; }
static unsigned on_add(const unsigned char *pc, unsigned n, unsigned sum) {
    return handlers[pc[2]](pc + 2, n, sum * pc[1] + n);
}
static unsigned on_loop(const unsigned char *pc, unsigned n, unsigned sum) {
    pc = n ? pc - pc[1] : pc + 2;
    return handlers[*pc](pc, n - 1, sum);
}

NOINLINE static unsigned swap(unsigned n, unsigned a, unsigned b) {
    return n ? n / a + n % b + swap(n - 1, b, a) : 0;
}

static unsigned rotate(unsigned n, unsigned k) {
    return n ? ((n / (k + 3) + n % (k + 7)) | 1) * rotate(n - 1, (k + 1) % 3) : 1;
}

NOINLINE static unsigned alternate(unsigned n, unsigned k) {
    if (!n)
        return 0;
    unsigned sum = n / k + n % k + (n + 5) / k;
    if (k == 7)
        return sum + alternate(n - 1, n % 5 + 1);
    return sum + alternate(n - 1, 7);
}

NOINLINE static unsigned choose(unsigned n, unsigned k) {
    if (!n)
        return 0;
    unsigned sum = 0;
    for (unsigned i = n; i < n + (n & 3); i++)
        sum += i / k + i % k;
    return sum + choose(n - 1, n & 1 ? 3 : 7);
}

NOINLINE static void keep(unsigned *slot) {
    static unsigned *volatile kept;
    kept = slot;
    total += *kept;
}
static void once(unsigned n) { keep(&n); }
static void twice(unsigned n) { keep((unsigned[]){2 * n}); }
NOINLINE static unsigned each(void (*visit)(unsigned), unsigned n) {
    if (!n)
        return 0;
    visit(n);
    return n + each(visit, n - 1);
}

/* This one takes stack, but frees its array first. */
NOINLINE static unsigned scratch(unsigned n, unsigned length) {
    {
        unsigned array[length];
        array[0] = n;
        keep(array);
    }
    unsigned rest = n ? scratch(n - 1, length) : 0;
    total += rest / length + n % length + n / length;
    return rest + n;
}

static unsigned never_read;
static unsigned record(const unsigned char *pc, unsigned n) {
    unsigned result;
    switch (*pc) {
    case ADD: result = pc[1] * n + record(pc + 2, n); break;
    case LOOP: result = n ? record(pc - pc[1], n - 1) : record(pc + 2, n); break;
    default: return 0;
    }
    never_read = result;
    return result;
}

/* These stay recursions, and overflow the stack if a buffer is inlined into them. */
static volatile unsigned sink;
static void large_buffer(unsigned n) {
    char buffer[32768];
    snprintf(buffer, sizeof buffer, "%u", n);
    sink += buffer[0];
}
static void no_buffer(unsigned n) { sink += n; }
static void ping(unsigned n, void (*visit)(unsigned));
static void pong(unsigned n, void (*visit)(unsigned)) { if (n) visit(n), ping(n - 1, visit), sink++; }
static void ping(unsigned n, void (*visit)(unsigned)) { if (n) visit(n), pong(n - 1, visit), sink++; }

static void sized_buffer(unsigned n, unsigned length, unsigned divisor) {
    char buffer[length];
    snprintf(buffer, length, "%u", n / divisor);
    for (unsigned i = 0; i < 50 && buffer[i]; i++) sink += buffer[i] % divisor;
}
static void tick(unsigned n, unsigned length, unsigned divisor);
static void tock(unsigned n, unsigned length, unsigned divisor) {
    if (n) sized_buffer(n, length, divisor), tick(n - 1, length, divisor), sink++;
}
static void tick(unsigned n, unsigned length, unsigned divisor) {
    if (n) sized_buffer(n, length, divisor), tock(n - 1, length, divisor), sink++;
}

int main(int argc, char **argv) {
    unsigned deep = argc * 3000001, few = argc;
    printf("%u %u\n", accumulate(three_sums, deep), accumulate(one_sum, deep));
    printf("%u %u\n", dispatch(three_sums, deep), dispatch(one_sum, deep));
    printf("%u %u\n", on_add(three_sums, deep, 1), on_add(one_sum, deep, 1));
    printf("%u %u\n", swap(deep, 3, 7), swap(few, 5, 11));
    printf("%u %u\n", rotate(deep, 0), rotate(few, few));
    printf("%u %u\n", alternate(deep, 7), alternate(few, few));
    printf("%u %u\n", choose(deep, 7), choose(few, few));
    printf("%u %u\n", each(once, deep), each(twice, deep));
    printf("%u %u\n", scratch(few * 5000, 8000), scratch(few, few));
    printf("%u %u\n", record(three_sums, deep), record(one_sum, deep));
    ping(few * 2000, large_buffer), ping(few * 2000, no_buffer);
    tick(few * 2000, 32768, 7), tick(few * 2000, 64, 3);
    printf("%u %u\n", total, sink);
}
