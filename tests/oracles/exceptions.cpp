// An interpreter that throws through its helpers. What it prints shows each destructor and handler that ran.
#include <cstdio>

enum { HALT, ADD, CHECK, RETRY, TRY, LOOP };

static void note(long event) { std::printf(" %ld", event); }

// The three types are caught at three different depths.
__attribute__((noinline)) static void check(long value) {
    if (value % 7 == 0) throw int(value);
    if (value % 11 == 1) throw 'c';
    if (value % 13 == 2) throw 0.5;
}

struct Scope {
    int id;
    ~Scope() { note(-id); }
};

struct Machine {
    const unsigned char *code;
    int pc, handler, trips;
    long acc;
};

static int fetch(Machine &m) { return m.code[m.pc++]; }

static void checked_add(Machine &m) {
    Scope scope{1};
    int operand = fetch(m);
    check(m.acc + operand);
    m.acc += operand;
}

static void retry(Machine &m) {
    Scope scope{2};
    try {
        checked_add(m);
    } catch (char) {
        m.acc += 100;
        if (m.acc & 4) throw;
    }
}

static bool step(Machine &m) {
    Scope scope{3};
    switch (fetch(m)) {
    case ADD: m.acc += fetch(m); return true;
    case CHECK: checked_add(m); return true;
    case RETRY: retry(m); return true;
    case TRY: m.handler = fetch(m); return true;
    case LOOP: {
        int target = fetch(m);
        if (--m.trips > 0) m.pc = target;
        return true;
    }
    default: return false;
    }
}

__attribute__((noinline)) static long run(const unsigned char *code, int trips, long start) {
    Machine m{code, 0, 0, trips, start};
    Scope scope{4};
    for (;;) {
        try {
            if (!step(m)) return m.acc;
        } catch (int thrown) {
            note(m.pc);
            if (!m.handler) throw;
            m.acc += thrown + 1;
            m.pc = m.handler;
            m.handler = 0;
        }
    }
}

static const unsigned char guarded[] = {TRY, 8, ADD, 1, CHECK, 3, RETRY, 2, CHECK, 5, LOOP, 0, HALT};
static const unsigned char unguarded[] = {ADD, 3, RETRY, 1, CHECK, 4, LOOP, 2, HALT};

int main(int argc, char **) {
    for (int start = 0; start < 200; start++) {
        try {
            note(run(guarded, argc + start % 4, start));
            note(run(unguarded, argc + start % 4, start));
            std::puts(" halted");
        } catch (int) {
            std::puts(" int");
        } catch (char) {
            std::puts(" char");
        } catch (double) {
            std::puts(" double");
        }
    }
}
