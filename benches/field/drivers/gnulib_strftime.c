/* Formats the timestamps of a server's logs. `other` formats the dates of a report, with other conversions. */
#include <config.h>

#include "field.h"
#include "strftime.h"

static char line[80];

static void emit(size_t length) {
    CHECK(length > 0);
    mix(length + line[length / 2] + line[length - 1]);
}

static void log_event(const struct tm *time, timezone_t zone, int nanoseconds) {
    emit(nstrftime(line, sizeof line, "%Y-%m-%dT%H:%M:%S.%3N%:z", time, zone, nanoseconds));
    emit(nstrftime(line, sizeof line, "[%d/%b/%Y:%T %z]", time, zone, nanoseconds));
    emit(nstrftime(line, sizeof line, "logs/%Y/%m/%d/access-%H.log", time, zone, nanoseconds));
}

static void report_row(const struct tm *time, timezone_t zone, int nanoseconds) {
    emit(nstrftime(line, sizeof line, "%G-W%V-%u, day %j, quarter %q", time, zone, nanoseconds));
    emit(nstrftime(line, sizeof line, "%A %e, %-I:%M %Z", time, zone, nanoseconds));
    emit(nstrftime(line, sizeof line, "| %D | %_5k | %R |", time, zone, nanoseconds));
}

int main(int argc, char **argv) {
    enum run run = start(argc, argv);
    timezone_t zone = tzalloc("UTC0");
    CHECK(zone);
    time_t now = 1700000000;
    for (int i = 0; i < 18000; i++) {
        struct tm time;
        now += next_random() % 10000;
        CHECK(gmtime_r(&now, &time));
        int nanoseconds = next_random() % 1000000000;
        if (run == OTHER) report_row(&time, zone, nanoseconds);
        else log_event(&time, zone, nanoseconds);
    }
    tzfree(zone);
    return finish();
}
