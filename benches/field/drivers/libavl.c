/* Keeps events in two trees, by time and by name. `other` orders them by priority and by length of name. */
#include "field.h"
#include "avl.h"

enum { EVENTS = 4096 };

struct event {
    uint32_t time, priority;
    char name[12];
};

static struct event events[EVENTS];
static avl_tree_t *schedule, *directory;

static const struct event *get(const void *item) { return item; }
static int order(uint32_t a, uint32_t b) { return (a > b) - (a < b); }
static int by_time(const void *a, const void *b) { return order(get(a)->time, get(b)->time); }
static int by_name(const void *a, const void *b) { return strcmp(get(a)->name, get(b)->name); }
static int by_priority(const void *a, const void *b) { return order(get(a)->priority, get(b)->priority); }
static int by_length(const void *a, const void *b) {
    int lengths = order(strlen(get(a)->name), strlen(get(b)->name));
    return lengths ? lengths : by_time(a, b);
}

static void churn(avl_tree_t *first, avl_tree_t *second) {
    CHECK(first && second);
    for (int step = 0; step < 100000; step++) {
        struct event *event = &events[next_random() % EVENTS];
        if (!avl_delete(first, event)) avl_insert(first, event);
        if (!avl_search(second, event)) avl_insert(second, event);
        mix(avl_count(first) * EVENTS + avl_count(second));
    }
    avl_free_tree(first);
    avl_free_tree(second);
}

int main(int argc, char **argv) {
    enum run run = start(argc, argv);
    for (struct event *event = events; event < events + EVENTS; event++) {
        event->time = next_random();
        event->priority = next_random() % 3000;
        snprintf(event->name, sizeof event->name, "e%x", next_random() % 100000);
    }
    if (run == OTHER) {
        churn(avl_alloc_tree(by_priority, NULL), avl_alloc_tree(by_length, NULL));
    } else {
        schedule = avl_alloc_tree(by_time, NULL);
        directory = avl_alloc_tree(by_name, NULL);
        churn(schedule, directory);
    }
    return finish();
}
