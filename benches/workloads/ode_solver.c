/* An adaptive Runge-Kutta solver takes its method as a tableau and its system as a callback with
 * parameters. It follows predators and prey, an oscillator and an orbit. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_STAGES = 6, ROUNDS = 150 };

/* An explicit method with an embedded one of lower order. */
struct method {
    int stages, order;
    double nodes[MAX_STAGES], matrix[MAX_STAGES][MAX_STAGES];
    double weights[MAX_STAGES], embedded[MAX_STAGES];
};

static const struct method bogacki_shampine = {
    4, 3,
    {0, 1. / 2, 3. / 4, 1},
    {{0}, {1. / 2}, {0, 3. / 4}, {2. / 9, 1. / 3, 4. / 9}},
    {2. / 9, 1. / 3, 4. / 9, 0},
    {7. / 24, 1. / 4, 1. / 3, 1. / 8},
};

static const struct method cash_karp = {
    6, 5,
    {0, 1. / 5, 3. / 10, 3. / 5, 1, 7. / 8},
    {{0},
     {1. / 5},
     {3. / 40, 9. / 40},
     {3. / 10, -9. / 10, 6. / 5},
     {-11. / 54, 5. / 2, -70. / 27, 35. / 27},
     {1631. / 55296, 175. / 512, 575. / 13824, 44275. / 110592, 253. / 4096}},
    {37. / 378, 0, 250. / 621, 125. / 594, 0, 512. / 1771},
    {2825. / 27648, 0, 18575. / 48384, 13525. / 55296, 277. / 14336, 1. / 4},
};

struct system {
    void (*derivative)(double t, const double *y, double *dy, const void *params);
    size_t dimension;
    const void *params;
};

struct solver {
    const struct system *system;
    const struct method *method;
    double tolerance, step;
    double *slopes, *trial;
};

static struct solver *solver_new(const struct system *system, const struct method *method, double tolerance) {
    struct solver *s = malloc(sizeof *s);
    if (!s)
        abort();
    s->system = system;
    s->method = method;
    s->tolerance = tolerance;
    s->step = 1e-3;
    s->slopes = calloc(method->stages * system->dimension, sizeof *s->slopes);
    s->trial = calloc(system->dimension, sizeof *s->trial);
    if (!s->slopes || !s->trial)
        abort();
    return s;
}

static void solver_free(struct solver *s) {
    free(s->slopes);
    free(s->trial);
    free(s);
}

/* Leaves the state after one step in s->trial, and returns the error over the tolerance. */
static double try_step(struct solver *s, double t, double h, const double *y) {
    const struct method *m = s->method;
    size_t n = s->system->dimension;
    for (int stage = 0; stage < m->stages; stage++) {
        for (size_t i = 0; i < n; i++) {
            double sum = 0;
            for (int j = 0; j < stage; j++)
                sum += m->matrix[stage][j] * s->slopes[j * n + i];
            s->trial[i] = y[i] + h * sum;
        }
        s->system->derivative(t + m->nodes[stage] * h, s->trial, s->slopes + stage * n, s->system->params);
    }
    double worst = 0;
    for (size_t i = 0; i < n; i++) {
        double high = 0, low = 0;
        for (int j = 0; j < m->stages; j++) {
            high += m->weights[j] * s->slopes[j * n + i];
            low += m->embedded[j] * s->slopes[j * n + i];
        }
        s->trial[i] = y[i] + h * high;
        double error = fabs(h * (high - low)) / (s->tolerance * (1 + fabs(y[i])));
        if (error > worst)
            worst = error;
    }
    return worst;
}

static void solver_advance(struct solver *s, double from, double to, double *y) {
    for (double t = from; t < to;) {
        double h = t + s->step > to ? to - t : s->step;
        double error = try_step(s, t, h, y);
        if (error <= 1) {
            memcpy(y, s->trial, s->system->dimension * sizeof *y);
            t += h;
        }
        if (error > 1 || error < 0.3) {
            double factor = 0.9 * pow(error + 1e-12, -1.0 / s->method->order);
            s->step = h * (factor < 0.2 ? 0.2 : factor > 5 ? 5 : factor);
        }
    }
}

struct ecology {
    double birth, predation, death, growth;
};

static void lotka_volterra(double t, const double *y, double *dy, const void *params) {
    const struct ecology *e = params;
    (void)t;
    dy[0] = y[0] * (e->birth - e->predation * y[1]);
    dy[1] = y[1] * (e->growth * y[0] - e->death);
}

static void van_der_pol(double t, const double *y, double *dy, const void *params) {
    double damping = *(const double *)params;
    (void)t;
    dy[0] = y[1];
    dy[1] = damping * (1 - y[0] * y[0]) * y[1] - y[0];
}

static void kepler(double t, const double *y, double *dy, const void *params) {
    double square = y[0] * y[0] + y[1] * y[1];
    double pull = -*(const double *)params / (square * sqrt(square));
    (void)t;
    dy[0] = y[2];
    dy[1] = y[3];
    dy[2] = pull * y[0];
    dy[3] = pull * y[1];
}

static double final_prey(double birth) {
    struct ecology ecology = {birth, 0.4, 0.6, 0.1};
    struct system system = {lotka_volterra, 2, &ecology};
    struct solver *s = solver_new(&system, &bogacki_shampine, 1e-9);
    double y[2] = {10, 5};
    solver_advance(s, 0, 50, y);
    solver_free(s);
    return y[0];
}

static double mean_amplitude(double damping) {
    struct system system = {van_der_pol, 2, &damping};
    struct solver *s = solver_new(&system, &cash_karp, 1e-12);
    double y[2] = {2, 0}, sum = 0;
    for (int second = 0; second < 100; second++) {
        solver_advance(s, second, second + 1, y);
        sum += fabs(y[0]);
    }
    solver_free(s);
    return sum / 100;
}

static double final_distance(double speed) {
    double mass = 1;
    struct system system = {kepler, 4, &mass};
    struct solver *s = solver_new(&system, &cash_karp, 1e-12);
    double y[4] = {1, 0, 0, speed};
    solver_advance(s, 0, 100, y);
    solver_free(s);
    return hypot(y[0], y[1]);
}

int main(void) {
    double prey = 0, amplitude = 0, distance = 0;
    for (int round = 0; round < ROUNDS; round++) {
        double share = (double)round / ROUNDS;
        prey += final_prey(0.8 + share);
        amplitude += mean_amplitude(0.5 + 3 * share);
        distance += final_distance(0.7 + 0.5 * share);
    }
    printf("prey %.4f\namplitude %.4f\ndistance %.4f\n", prey / ROUNDS, amplitude / ROUNDS, distance / ROUNDS);
    return 0;
}
