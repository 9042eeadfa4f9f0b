// Queries over sensor readings are pipelines of heap-allocated stages. Each stage pulls from the one
// before it through a virtual call, and takes its work as a std::function.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

namespace {

constexpr int READINGS = 50000, ROUNDS = 300;

struct Reading {
    std::uint32_t sensor;
    std::int32_t value;
};

class Stream {
public:
    virtual ~Stream() = default;
    // Returns false at the end.
    virtual bool next(Reading &out) = 0;
};

using StreamPtr = std::unique_ptr<Stream>;

class Scan : public Stream {
public:
    explicit Scan(const std::vector<Reading> &readings) : readings_(readings) {}

    bool next(Reading &out) override {
        if (position_ == readings_.size())
            return false;
        out = readings_[position_++];
        return true;
    }

private:
    const std::vector<Reading> &readings_;
    std::size_t position_ = 0;
};

class Filter : public Stream {
public:
    Filter(StreamPtr input, std::function<bool(const Reading &)> keep)
        : input_(std::move(input)), keep_(std::move(keep)) {}

    bool next(Reading &out) override {
        while (input_->next(out))
            if (keep_(out))
                return true;
        return false;
    }

private:
    StreamPtr input_;
    std::function<bool(const Reading &)> keep_;
};

class Map : public Stream {
public:
    Map(StreamPtr input, std::function<std::int32_t(std::int32_t)> convert)
        : input_(std::move(input)), convert_(std::move(convert)) {}

    bool next(Reading &out) override {
        if (!input_->next(out))
            return false;
        out.value = convert_(out.value);
        return true;
    }

private:
    StreamPtr input_;
    std::function<std::int32_t(std::int32_t)> convert_;
};

class MovingAverage : public Stream {
public:
    MovingAverage(StreamPtr input, int width) : input_(std::move(input)), width_(width), window_(width) {}

    bool next(Reading &out) override {
        if (!input_->next(out))
            return false;
        sum_ += out.value - std::exchange(window_[oldest_], out.value);
        oldest_ = (oldest_ + 1) % width_;
        out.value = sum_ / width_;
        return true;
    }

private:
    StreamPtr input_;
    int width_, oldest_ = 0;
    std::int32_t sum_ = 0;
    std::vector<std::int32_t> window_;
};

class Sample : public Stream {
public:
    Sample(StreamPtr input, int period) : input_(std::move(input)), period_(period) {}

    bool next(Reading &out) override {
        for (int i = 0; i < period_; i++)
            if (!input_->next(out))
                return false;
        return true;
    }

private:
    StreamPtr input_;
    int period_;
};

class Query {
public:
    explicit Query(const std::vector<Reading> &readings) : last_(std::make_unique<Scan>(readings)) {}

    Query &filter(std::function<bool(const Reading &)> keep) { return add<Filter>(std::move(keep)); }
    Query &map(std::function<std::int32_t(std::int32_t)> convert) { return add<Map>(std::move(convert)); }
    Query &smooth(int width) { return add<MovingAverage>(width); }
    Query &sample(int period) { return add<Sample>(period); }

    void for_each(const std::function<void(const Reading &)> &visit) {
        for (Reading reading; last_->next(reading);)
            visit(reading);
    }

private:
    template <class Stage, class Setting> Query &add(Setting setting) {
        last_ = std::make_unique<Stage>(std::move(last_), std::move(setting));
        return *this;
    }

    StreamPtr last_;
};

long long total_fahrenheit(const std::vector<Reading> &readings, std::uint32_t broken_sensor) {
    long long total = 0;
    Query(readings)
        .filter([=](const Reading &r) { return r.sensor != broken_sensor; })
        .map([](std::int32_t centidegrees) { return centidegrees * 9 / 5 + 3200; })
        .for_each([&](const Reading &r) { total += r.value; });
    return total;
}

long long count_alarms(const std::vector<Reading> &readings, std::int32_t threshold) {
    long long alarms = 0;
    Query(readings)
        .map([](std::int32_t value) { return std::clamp(value, -1000, 4500); })
        .smooth(12)
        .filter([=](const Reading &r) { return r.value > threshold; })
        .for_each([&](const Reading &) { alarms++; });
    return alarms;
}

std::uint32_t plot_checksum(const std::vector<Reading> &readings, std::int32_t offset) {
    std::uint32_t checksum = 0;
    Query(readings)
        .filter([](const Reading &r) { return r.value > -1900; })
        .smooth(5)
        .sample(4)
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
