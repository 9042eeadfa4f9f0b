// Strings, characters, the heap, sorting, `rand` and the order of exit handlers.
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define EACH(i, array) for (unsigned i = 0; i < sizeof array / sizeof *array; i++)

static long at(const void *found, const char *text) { return found ? (const char *)found - text : -1; }
static void first(void) { puts("first"); }
static void second(void) { puts("second"); }

static int by_tens(const void *a, const void *b) {
    printf("%d:%d ", *(int *)a, *(int *)b);
    return *(int *)a / 10 - *(int *)b / 10;
}

int main(void) {
    static const char *texts[] = {"", "a", "A", "ab", "abab", "b,a,,c,", ",", "\xff"};
    EACH(i, texts) EACH(j, texts) {
        const char *a = texts[i], *b = texts[j];
        printf("%d %d %d %d ", strcmp(a, b), strncmp(a, b, 2), strcasecmp(a, b), memcmp(a, b, 1));
        printf("%ld %ld %ld ", at(strchr(a, *b), a), at(strrchr(a, *b), a), at(memchr(a, *b, strlen(a)), a));
        printf("%ld %ld %zu %zu ", at(strstr(a, b), a), at(strpbrk(a, b), a), strspn(a, b), strcspn(a, b));
        char buffer[32], *copy = strndup(a, 6), *saved;
        printf("%s %zu ", strncat(strcat(strcpy(buffer, a), b), a, 1), strnlen(a, 3));
        fwrite(strncpy(memset(buffer, '#', 6), a, 4), 1, 6, stdout);
        printf(" %ld", at(stpcpy(buffer, a), buffer));
        for (char *token = strtok(copy, b); token; token = strtok(0, b)) printf(" <%s>", token);
        for (char *token = strtok_r(buffer, b, &saved); token; token = strtok_r(0, b, &saved)) printf(" <%s>", token);
        free(copy);
        puts("");
    }

    static int (*const classes[])(int) = {isalnum, isalpha, isblank, iscntrl, isdigit, isgraph,  islower,
                                          isprint, ispunct, isspace, isupper, isxdigit, tolower, toupper};
    for (int c = -128; c < 256; c++) {
        EACH(i, classes) printf("%d ", classes[i](c));
        printf("%d %d %d\n", (*__ctype_b_loc())[c], (*__ctype_tolower_loc())[c], (*__ctype_toupper_loc())[c]);
    }

    static const unsigned seeds[] = {0, 1, 42, 2147483647, 2147483648, 4294967295};
    printf("%d\n", rand());
    EACH(i, seeds) {
        srand(seeds[i]);
        for (int n = 0; n < 40; n++) printf("%d\n", rand());
    }

    int *numbers = realloc(calloc(5, sizeof(int)), 23 * sizeof(int)), key = 55;
    for (int i = 2; i < 23; i++) numbers[i] = rand() % 100;
    qsort(numbers, 23, sizeof(int), by_tens);
    printf("%ld\n", at(bsearch(&key, numbers, 23, sizeof(int), by_tens), (char *)numbers));
    memmove(numbers + 1, numbers, 22 * sizeof(int));
    for (int i = 0; i < 23; i++) printf("%d ", abs(-numbers[i]));

    void *block;
    printf("%p %p %p\n", malloc(-1), calloc(1L << 40, 1L << 40), realloc(numbers, 0));
    printf("%d %d %d\n", errno, posix_memalign(&block, 12, 1), posix_memalign(&block, 256, 1));
    printf("%ld %ld\n", (long)block % 256, (long)aligned_alloc(4096, 4096) % 4096);
    atexit(first);
    atexit(second);
    exit(0);
}
