// Reads a password, two keys and a PIN twice, and checks them in many ways on each of 300 requests.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct login { char password[32]; uint32_t narrow; uint64_t wide; uint32_t pin; };

#define CHECK __attribute__((noinline)) int
CHECK by_memcmp(const struct login *a, const struct login *b) { return !memcmp(a->password, b->password, 16); }
CHECK by_strcmp(const struct login *a, const struct login *b) { return !strcmp(a->password, b->password); }

CHECK by_bytes(const struct login *a, const struct login *b) {
    for (int i = 0; a->password[i] == b->password[i]; i++)
        if (!a->password[i]) return 1;
    return 0;
}

static uint64_t hash(const char *text) {
    uint64_t sum = 14695981039346656037u;
    while (*text) sum = (sum ^ (unsigned char)*text++) * 1099511628211u;
    return sum;
}

CHECK by_hash(const struct login *a, const struct login *b) { return hash(a->password) == hash(b->password); }
CHECK by_narrow(const struct login *a, const struct login *b) { return a->narrow == b->narrow; }
CHECK by_wide(const struct login *a, const struct login *b) { return a->wide == b->wide; }
CHECK is_pin(uint32_t given, uint32_t pin) { return given == pin; }
CHECK by_pin(const struct login *a, const struct login *b) { return is_pin(a->pin, b->pin); }

// A key may be a divisor, but is far too large for a size.
CHECK by_remainder(const struct login *a, const struct login *b) {
    return a->wide % b->wide == 0 && a->narrow % b->narrow == 0;
}

CHECK by_copy(const struct login *a, const struct login *b) {
    struct login *copy = malloc(sizeof *copy);
    *copy = *a;
    int is_same = by_strcmp(copy, b);
    free(copy);
    return is_same;
}

// A key may be kept in a field that holds a pointer to a callback for other kinds of login.
struct verifier { int (*verify)(uint64_t); };
struct method { int is_delegated; void *data; };

CHECK by_method(const volatile struct method *method, uint64_t given) {
    void *data = method->data;
    return method->is_delegated ? ((struct verifier *)data)->verify(given) : (uint64_t)data == given;
}

CHECK by_field(const struct login *a, const struct login *b) {
    struct method *method = calloc(1, sizeof *method);
    method->data = (void *)a->wide;
    int is_same = by_method(method, b->wide);
    free(method);
    return is_same;
}

static int (*volatile checks[])(const struct login *, const struct login *) = {
    by_memcmp, by_strcmp, by_bytes, by_hash, by_narrow, by_wide, by_pin, by_remainder, by_copy, by_field,
};

int main(int argc, char **argv) {
    struct login *logins = calloc(2, sizeof *logins);
    for (struct login *it = logins; it < logins + 2; it++)
        if (scanf("%31s %u %lu %u", it->password, &it->narrow, &it->wide, &it->pin) != 4) return 1;
    unsigned passed = 0, lines = atoi(argv[1]);
    for (int request = 0; request < 300; request++)
        for (int i = 0; i < 10; i++) passed += checks[i](logins, logins + 1);
    printf("%u %u\n", passed, passed % lines);
}
