// stream_pipeline.cpp specialized by hand: each stage is a template over the one before it and over
// its work, so a pipeline is one object with no indirect call.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <utility>
#include <vector>

namespace {

constexpr int READINGS = 50000, ROUNDS = 300;

struct Reading {
    std::uint32_t sensor;
    std::int32_t value;
};

struct Scan {
    const std::vector<Reading> &readings;
    std::size_t position = 0;

    bool next(Reading &out) {
        if (position == readings.size())
            return false;
        out = readings[position++];
        return true;
    }
};

template <class Input, class Keep> struct Filter {
    Input input;
    Keep keep;

    bool next(Reading &out) {
        while (input.next(out))
            if (keep(out))
                return true;
        return false;
    }
};

template <class Input, class Convert> struct Map {
    Input input;
    Convert convert;

    bool next(Reading &out) {
        if (!input.next(out))
            return false;
        out.value = convert(out.value);
        return true;
    }
};

template <class Input, int width> struct MovingAverage {
    Input input;
    int oldest = 0;
    std::int32_t sum = 0;
    std::vector<std::int32_t> window = std::vector<std::int32_t>(width);

    bool next(Reading &out) {
        if (!input.next(out))
            return false;
        sum += out.value - std::exchange(window[oldest], out.value);
        oldest = (oldest + 1) % width;
        out.value = sum / width;
        return true;
    }
};

template <class Input, int period> struct Sample {
    Input input;

    bool next(Reading &out) {
        for (int i = 0; i < period; i++)
            if (!input.next(out))
                return false;
        return true;
    }
};

template <class Last> struct Query {
    Last last;

    template <class Keep> auto filter(Keep keep) { return Query<Filter<Last, Keep>>{{std::move(last), keep}}; }
    template <class Convert> auto map(Convert f) { return Query<Map<Last, Convert>>{{std::move(last), f}}; }
    template <int width> auto smooth() { return Query<MovingAverage<Last, width>>{{std::move(last)}}; }
    template <int period> auto sample() { return Query<Sample<Last, period>>{{std::move(last)}}; }

    template <class Visit> void for_each(Visit visit) {
        for (Reading reading; last.next(reading);)
            visit(reading);
    }
};

long long total_fahrenheit(const std::vector<Reading> &readings, std::uint32_t broken_sensor) {
    long long total = 0;
    Query<Scan>{{readings}}
        .filter([=](const Reading &r) { return r.sensor != broken_sensor; })
        .map([](std::int32_t centidegrees) { return centidegrees * 9 / 5 + 3200; })
        .for_each([&](const Reading &r) { total += r.value; });
    return total;
}

long long count_alarms(const std::vector<Reading> &readings, std::int32_t threshold) {
    long long alarms = 0;
    Query<Scan>{{readings}}
        .map([](std::int32_t value) { return std::clamp(value, -1000, 4500); })
        .smooth<12>()
        .filter([=](const Reading &r) { return r.value > threshold; })
        .for_each([&](const Reading &) { alarms++; });
    return alarms;
}

std::uint32_t plot_checksum(const std::vector<Reading> &readings, std::int32_t offset) {
    std::uint32_t checksum = 0;
    Query<Scan>{{readings}}
        .filter([](const Reading &r) { return r.value > -1900; })
        .smooth<5>()
        .sample<4>()
        .map([=](std::int32_t value) { return (value + offset) / 25; })
        .for_each([&](const Reading &r) { checksum = checksum * 31 + r.value + r.sensor; });
    return checksum;
}

std::vector<Reading> record(int count) {
    std::vector<Reading> readings;
    std::uint32_t state = 12345;
    std::int32_t value = 2000;
    for (int i = 0; i < count; i++) {
        state = state * 1664525u + 1013904223u;
        value = std::clamp(value + static_cast<std::int32_t>((state >> 16) % 101) - 50, -2000, 5000);
        readings.push_back({static_cast<std::uint32_t>(i % 32), value});
    }
    return readings;
}

} // namespace

int main() {
    const std::vector<Reading> readings = record(READINGS);
    long long total = 0, alarms = 0;
    std::uint32_t checksum = 0;
    for (int round = 0; round < ROUNDS; round++) {
        total += total_fahrenheit(readings, round % 32);
        alarms += count_alarms(readings, 2500 + round);
        checksum += plot_checksum(readings, round);
    }
    std::printf("total %lld\nalarms %lld\nplot %u\n", total, alarms, checksum);
}
