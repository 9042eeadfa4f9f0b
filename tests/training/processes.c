// Calls `work` 1,000 times, and then goes on as its argument says.
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static unsigned twice(unsigned x) { return 2 * x + 1; }
static unsigned (*volatile step)(unsigned) = twice;

__attribute__((noinline)) unsigned work(const char *pc, unsigned sum) {
    for (;;) {
        switch (*pc++) {
        case 'i': sum += 1; break;
        case 'd': sum *= 3; break;
        case 'x': sum ^= sum >> 3; break;
        case 's': sum = step(sum); break;
        default: return sum;
        }
    }
}

static const char *volatile guest = "idsxi";

static void *batch(void *result) {
    unsigned sum = 0;
    for (int i = 0; i < 1000; i++) sum = work(guest, sum);
    *(unsigned *)result = sum;
    return 0;
}

static void report(void) {
    unsigned sum;
    batch(&sum);
    printf("%u\n", sum);
    fflush(stdout);
}

static void *leave(void *unused) { exit(4); }
static void on_signal(int number) { _exit(5); }

int main(int argc, char **argv) {
    int error = errno, descriptor = dup(0);
    printf("errno %d, descriptor %d\n", error, descriptor);
    report();
    const char *how = argv[1];
    pthread_t threads[4];
    unsigned sums[4];
    if (!strcmp(how, "threads")) {
        for (int i = 0; i < 4; i++) pthread_create(&threads[i], 0, batch, &sums[i]);
        for (int i = 0; i < 4; i++) pthread_join(threads[i], 0), printf("%u\n", sums[i]);
    } else if (!strcmp(how, "fork")) {
        if (fork()) wait(0);
        report();
    } else if (!strcmp(how, "exec")) {
        execl(argv[0], argv[0], "return", (char *)0);
    } else if (!strcmp(how, "chdir")) {
        if (!chdir("tmp")) report();
    } else if (!strcmp(how, "atexit")) {
        atexit(report);
    } else if (!strcmp(how, "thread-exit")) {
        pthread_create(&threads[0], 0, leave, 0);
        pthread_join(threads[0], 0);
    } else if (!strcmp(how, "handler-exit")) {
        signal(SIGUSR1, on_signal);
        raise(SIGUSR1);
    } else if (!strcmp(how, "_exit")) {
        _exit(3);
    } else if (!strcmp(how, "kill")) {
        raise(SIGKILL);
    } else if (!strcmp(how, "serve")) {
        getchar();
    }
}
