/* A tree-walking evaluator runs two constant syntax trees, with variables, loops and a recursive function. */
#include <stdint.h>
#include <stdio.h>

enum { ROUNDS = 40000 };
enum kind { NUMBER, VARIABLE, ASSIGN, ADD, SUBTRACT, MULTIPLY, REMAINDER, LESS, IF, WHILE, SEQUENCE, APPLY };

struct node { enum kind kind; int value; const struct node *a, *b, *c; };
struct scope { uint64_t variables[4]; };

#define NODE(...) (&(const struct node){__VA_ARGS__})
#define NUM(n) NODE(NUMBER, n)
#define VAR(v) NODE(VARIABLE, v)
#define SET(v, e) NODE(ASSIGN, v, e)
#define BIN(kind, a, b) NODE(kind, 0, a, b)

/* fib(n) = if n < 2 then n else fib(n - 1) + fib(n - 2) */
static const struct node fib = {
    IF, 0, BIN(LESS, VAR(0), NUM(2)), VAR(0),
    BIN(ADD, BIN(APPLY, &fib, BIN(SUBTRACT, VAR(0), NUM(1))), BIN(APPLY, &fib, BIN(SUBTRACT, VAR(0), NUM(2)))),
};

/* r = 1; i = 0; while (i < 50) { r = (r * n + i) % 1000003; i = i + 1 }; r */
static const struct node horner = {
    SEQUENCE, 0, BIN(SEQUENCE, SET(1, NUM(1)), SET(2, NUM(0))),
    BIN(SEQUENCE,
        BIN(WHILE, BIN(LESS, VAR(2), NUM(50)),
            BIN(SEQUENCE, SET(1, BIN(REMAINDER, BIN(ADD, BIN(MULTIPLY, VAR(1), VAR(0)), VAR(2)), NUM(1000003))),
                SET(2, BIN(ADD, VAR(2), NUM(1))))),
        VAR(1)),
};

static uint64_t evaluate(const struct node *node, struct scope *scope);

static uint64_t apply(const struct node *function, uint64_t argument) {
    struct scope scope = {{argument}};
    return evaluate(function, &scope);
}

static uint64_t evaluate(const struct node *node, struct scope *scope) {
    switch (node->kind) {
    case NUMBER: return (uint64_t)node->value;
    case VARIABLE: return scope->variables[node->value];
    case ASSIGN: return scope->variables[node->value] = evaluate(node->a, scope);
    case IF: return evaluate(evaluate(node->a, scope) ? node->b : node->c, scope);
    case WHILE:
        while (evaluate(node->a, scope))
            evaluate(node->b, scope);
        return 0;
    case SEQUENCE: evaluate(node->a, scope); return evaluate(node->b, scope);
    case APPLY: return apply(node->a, evaluate(node->b, scope));
    default: break;
    }
    uint64_t left = evaluate(node->a, scope), right = evaluate(node->b, scope);
    switch (node->kind) {
    case ADD: return left + right;
    case SUBTRACT: return left - right;
    case MULTIPLY: return left * right;
    case REMAINDER: return left % right;
    default: return left < right;
    }
}

int main(void) {
    uint64_t sum = 0, digest = 0;
    for (uint64_t round = 0; round < ROUNDS; round++) {
        digest = apply(&horner, digest + round);
        sum += apply(&fib, 5 + digest % 7);
    }
    printf("sum %llu\ndigest %llu\n", (unsigned long long)sum, (unsigned long long)digest);
    return 0;
}
