// A generic sort, called with two orders. Each call gets a clone that compares directly.
#include <stdio.h>

static void sort(int *items, int count, int (*before)(int, int)) {
    for (int i = 1; i < count; i++) {
        int item = items[i], j = i;
        for (; j > 0 && before(item, items[j - 1]); j--)
            items[j] = items[j - 1];
        items[j] = item;
    }
}

static int less(int a, int b) { return a < b; }
static int greater(int a, int b) { return a > b; }

static void show(const int *items, int count) {
    for (int i = 0; i < count; i++)
        printf("%d%c", items[i], i + 1 < count ? ' ' : '\n');
}

int main(void) {
    int items[] = {3, 1, 4, 1, 5, 9, 2, 6};
    int count = sizeof items / sizeof *items;
    sort(items, count, less);
    show(items, count);
    sort(items, count, greater);
    show(items, count);
    return 0;
}
