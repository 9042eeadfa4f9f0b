/* Sorts the paths of a source tree by literal globs. `other` picks files for a backup, with other globs and flags. */
#include "field.h"
#include <fnmatch.h>

enum { PATHS = 1000 };

static const char *const folders[] = {"src", "src/net", "src/util", "tests", "docs", "build/obj", ".cache", "Photos"};
static const char *const stems[] = {"main", "test_parser", "socket", "README", "IMG_", "report-", ".config", "hash_table"};
static const char *const endings[] = {".c", ".h", ".o", ".md", ".py", ".JPG", ".tar.gz", ".c~"};
static char paths[PATHS][64];

static int kind_of(const char *path) {
    if (!fnmatch("build/*", path, 0)) return 1;
    if (!fnmatch("*~", path, 0)) return 2;
    if (!fnmatch("tests/test_*.py", path, FNM_PATHNAME)) return 3;
    if (!fnmatch("src/*/*.[ch]", path, FNM_PATHNAME)) return 4;
    if (!fnmatch("*/README*.md", path, 0)) return 5;
    return 0;
}

static int backup_set(const char *path) {
    if (!fnmatch(".cache", path, FNM_LEADING_DIR)) return 1;
    if (!fnmatch("photos/img_????.jp*g", path, FNM_CASEFOLD)) return 2;
    if (!fnmatch("*-[0-9][0-9]*.tar.?z", path, 0)) return 3;
    if (!fnmatch("*/*[[:digit:]].[!o]*", path, FNM_PATHNAME | FNM_PERIOD)) return 4;
    return 0;
}

int main(int argc, char **argv) {
    enum run run = start(argc, argv);
    for (int i = 0; i < PATHS; i++) {
        const char *folder = folders[next_random() % 8];
        const char *stem = stems[next_random() % 8];
        const char *ending = endings[next_random() % 8];
        snprintf(paths[i], sizeof paths[i], "%s/%s%u%s", folder, stem, next_random() % 10000, ending);
    }
    for (int round = 0; round < 35; round++)
        for (int i = 0; i < PATHS; i++) mix(run == OTHER ? backup_set(paths[i]) : kind_of(paths[i]));
    return finish();
}
