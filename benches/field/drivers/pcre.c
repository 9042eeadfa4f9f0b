/* Checks the fields of generated records against patterns. `other` takes patterns that training never saw. */
#include "field.h"
#include "pcre.h"

enum { RECORDS = 6000, PATTERNS = 4, GROUPS = 10 };

static const char *const usual[PATTERNS] = {
    "^(\\d{1,3})\\.(\\d{1,3})\\.(\\d{1,3})\\.(\\d{1,3}) ", /* addresses */
    "(?:jpg|png|gif)\\?size=(\\d+)x(\\d+)",                /* pictures */
    "/([a-z]+)/(\\w+)\\.[a-z]+",                           /* files */
    " (?:4|5)\\d\\d (\\d+)$",                              /* failures */
};

static const char *const unseen[PATTERNS] = {
    "(\\d)\\1\\.",             /* doubled digits */
    "(?i)/STATIC/.*?\\.(\\w+)", /* extensions */
    "(?<==)\\d+(?=x)",         /* widths */
    "\\b[^ /]{6,}\\?",         /* long names */
};

static int write_record(char *record, size_t room) {
    static const char *const folders[] = {"static", "media", "users", "docs"};
    static const char *const files[] = {"logo.png", "photo_2.jpg", "index.html", "spinner.gif", "notes.txt"};
    unsigned a = next_random(), b = next_random();
    return snprintf(record, room, "10.%u.%u.%u /%s/%s?size=%ux%u %u %u", a % 256, a / 256 % 256, b % 256,
                    folders[b / 256 % 4], files[b / 1024 % 5], a % 1900, b % 1100, 200 + a % 4 * 101, b % 90000);
}

int main(int argc, char **argv) {
    const char *const *patterns = start(argc, argv) == OTHER ? unseen : usual;
    pcre *compiled[PATTERNS];
    for (int i = 0; i < PATTERNS; i++) {
        const char *error;
        int offset;
        CHECK(compiled[i] = pcre_compile(patterns[i], 0, &error, &offset, NULL));
    }
    for (int count = 0; count < RECORDS; count++) {
        char record[100];
        int length = write_record(record, sizeof record), ends[3 * GROUPS];
        for (int i = 0; i < PATTERNS; i++) {
            int groups = pcre_exec(compiled[i], NULL, record, length, 0, 0, ends, 3 * GROUPS);
            CHECK(groups > 0 || groups == PCRE_ERROR_NOMATCH);
            for (int end = 0; end < 2 * groups; end++) mix(ends[end]);
        }
    }
    for (int i = 0; i < PATTERNS; i++) pcre_free(compiled[i]);
    return finish();
}
