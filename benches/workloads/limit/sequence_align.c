/* sequence_align.c specialized by hand: the alignment is copied for each set of options. */
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define INLINE static inline __attribute__((always_inline))

enum { LONGEST = 400, ROUNDS = 300, IMPOSSIBLE = INT_MIN / 2 };

enum mode { GLOBAL, LOCAL, FREE_ENDS };

struct align_options {
    enum mode mode;
    int match, mismatch;
    /* Replaces match and mismatch, unless it is null. */
    int (*substitution)(char, char);
    /* A gap of n letters costs gap_open + n * gap_extend. */
    int gap_open, gap_extend;
    /* How far from the diagonal to look; 0 for no limit. */
    int band;
    /* Matches any letter at no gain; 0 for none. */
    char wildcard;
    bool ignore_case;
};

static struct align_options align_defaults(void) {
    return (struct align_options){.mode = GLOBAL, .match = 1, .mismatch = -1, .gap_extend = 1};
}

static int max(int a, int b) { return a > b ? a : b; }

static char lower(char c) { return c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c; }

INLINE int pair_score(const struct align_options *o, char a, char b) {
    if (o->ignore_case) {
        a = lower(a);
        b = lower(b);
    }
    if (o->wildcard && (a == o->wildcard || b == o->wildcard))
        return 0;
    if (o->substitution)
        return o->substitution(a, b);
    return a == b ? o->match : o->mismatch;
}

INLINE int gap_score(const struct align_options *o, int length) {
    return length ? -o->gap_open - length * o->gap_extend : 0;
}

/* The best score of the query against the target, by Gotoh's recurrence on one row. */
INLINE int align(const char *query, int rows, const char *target, int columns, const struct align_options *o) {
    int *row = malloc(2 * (columns + 1) * sizeof *row);
    if (!row)
        abort();
    int *vertical = row + columns + 1;
    for (int j = 0; j <= columns; j++) {
        row[j] = o->mode == GLOBAL ? gap_score(o, j) : 0;
        vertical[j] = IMPOSSIBLE;
    }
    int best = o->mode == LOCAL ? 0 : IMPOSSIBLE;
    for (int i = 1; i <= rows; i++) {
        int first = o->band ? max(1, i - o->band) : 1;
        int last = o->band && i + o->band < columns ? i + o->band : columns;
        if (first > last)
            break;
        int diagonal = row[first - 1], horizontal = IMPOSSIBLE;
        row[first - 1] = first > 1 ? IMPOSSIBLE : o->mode == LOCAL ? 0 : gap_score(o, i);
        for (int j = first; j <= last; j++) {
            int score = diagonal + pair_score(o, query[i - 1], target[j - 1]);
            if (o->gap_open) {
                horizontal = max(horizontal, row[j - 1] - o->gap_open) - o->gap_extend;
                vertical[j] = max(vertical[j], row[j] - o->gap_open) - o->gap_extend;
                score = max(score, max(horizontal, vertical[j]));
            } else {
                score = max(score, max(row[j - 1], row[j]) - o->gap_extend);
            }
            if (o->mode == LOCAL) {
                score = max(score, 0);
                best = max(best, score);
            } else if (o->mode == FREE_ENDS && i == rows) {
                best = max(best, score);
            }
            diagonal = row[j];
            row[j] = score;
        }
    }
    if (o->mode == GLOBAL)
        best = row[columns];
    free(row);
    return best;
}

static uint32_t random_state = 88172645u;

static uint32_t random_below(uint32_t bound) {
    random_state = random_state * 1664525u + 1013904223u;
    return (uint64_t)random_state * bound >> 32;
}

static void random_text(char *text, int length, const char *alphabet, int letters) {
    for (int i = 0; i < length; i++)
        text[i] = alphabet[random_below(letters)];
}

/* Copies text with about one letter in ten changed or lost, and returns the new length. */
static int garble(char *copy, const char *text, int length, const char *alphabet, int letters) {
    int kept = 0;
    for (int i = 0; i < length; i++) {
        uint32_t fate = random_below(40);
        if (fate > 0)
            copy[kept++] = fate < 4 ? alphabet[random_below(letters)] : text[i];
    }
    return kept;
}

static long map_reads(int count) {
    struct align_options options = align_defaults();
    options.mode = FREE_ENDS;
    options.match = 2;
    options.mismatch = -4;
    options.gap_open = 4;
    options.gap_extend = 2;
    options.wildcard = 'N';
    char reference[LONGEST], read[LONGEST];
    random_text(reference, LONGEST, "ACGT", 4);
    long total = 0;
    for (int i = 0; i < count; i++) {
        int length = garble(read, reference + random_below(LONGEST - 100), 100, "ACGTN", 5);
        total += align(read, length, reference, LONGEST, &options);
    }
    return total;
}

/* Amino acids of one chemical family stand in for each other. */
static int family_score(char a, char b) {
    static const char family[26] = {1, 0, 2, 3, 3, 4, 1, 5, 6, 0, 5, 6, 6, 3, 0, 1, 3, 5, 1, 1, 0, 6, 4, 0, 4, 0};
    return a == b ? 5 : family[a - 'A'] == family[b - 'A'] ? 1 : -2;
}

static long search_proteins(int count) {
    static const char amino_acids[] = "ACDEFGHIKLMNPQRSTVWY";
    struct align_options options = align_defaults();
    options.mode = LOCAL;
    options.substitution = family_score;
    options.gap_open = 10;
    char protein[LONGEST], domain[LONGEST];
    long total = 0;
    for (int i = 0; i < count; i++) {
        int size = 200 + random_below(200);
        random_text(protein, size, amino_acids, 20);
        int length = garble(domain, protein + random_below(size - 120), 120, amino_acids, 20);
        total += align(domain, length, protein, size, &options);
    }
    return total;
}

static long count_typos(int count) {
    static const char letters[] = "etaoinshrdluETAOIN ";
    struct align_options options = align_defaults();
    options.match = 0;
    options.band = 16;
    options.ignore_case = true;
    char line[LONGEST], typed[LONGEST];
    long total = 0;
    for (int i = 0; i < count; i++) {
        int size = 40 + random_below(60);
        random_text(line, size, letters, 19);
        int length = garble(typed, line, size, letters, 19);
        total -= align(typed, length, line, size, &options);
    }
    return total;
}

int main(void) {
    long reads = 0, proteins = 0, typos = 0;
    for (int round = 0; round < ROUNDS; round++) {
        reads += map_reads(3);
        proteins += search_proteins(3);
        typos += count_typos(50);
    }
    printf("reads %ld\nproteins %ld\ntypos %ld\n", reads, proteins, typos);
    return 0;
}
