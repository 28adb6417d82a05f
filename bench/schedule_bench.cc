// schedule_bench [FILE]: Next and Compile for each line of FILE, in the zone that TZ names.
// The label of a Next row is the sum of its 64 answers, to compare with other implementations.

#include <array>
#include <cstdio>

#include <benchmark/benchmark.h>

#include "base/file.h"
#include "base/text.h"
#include "base/zone.h"
#include "schedule/explain.h"
#include "schedule/timetable.h"

namespace cronwright::schedule {
namespace {

constexpr int kStarts = 64;
constexpr char kUsualSchedules[] =
    "* * * * *\n30 */2 * * *\n0 9 * * MON-FRI\n0 0 1 * *\n0 0 29 2 *";

// Spread over a year, at all times of day.
Time Start(int index) { return absl::FromUnixSeconds(1'767'225'617 + int64_t{index} * 492'751); }

template <typename Work>
void FromEachStart(benchmark::State& state, const Work& work) {
  std::array<Time, kStarts> starts;
  for (int i = 0; i < kStarts; ++i) starts[i] = Start(i);
  while (state.KeepRunningBatch(kStarts)) {
    for (Time start : starts) benchmark::DoNotOptimize(work(start));
  }
}

template <typename Work>
void Register(const std::string& name, const Work& work, const std::string& label = "") {
  benchmark::RegisterBenchmark(name.c_str(), [=](benchmark::State& state) {
    FromEachStart(state, work);
    state.SetLabel(label);
  })->MinTime(0.03);
}

Status RegisterAll(const char* path) {
  std::string text = kUsualSchedules;
  if (path) {
    ASSIGN_OR_RETURN(text, ReadFile(path, 1 << 20));
  }
  for (std::string_view line : Split(Trim(text), '\n')) {
    const Spec spec = {.expression = std::string(Trim(line)), .timezone = HostZoneName()};
    ASSIGN_OR_RETURN(const Timetable timetable, Timetable::Compile(spec));
    int64_t sum = 0;
    for (int i = 0; i < kStarts; ++i) sum += absl::ToUnixSeconds(timetable.Next(Start(i)).value());
    Register(
        "Next " + spec.expression, [=](Time t) { return timetable.Next(t); }, std::to_string(sum));
    Register("Compile " + spec.expression, [=](Time) { return Timetable::Compile(spec); });
  }
  ASSIGN_OR_RETURN(const Timetable busy, Timetable::Compile({"* * * * * *", {}, HostZoneName()}));
  ASSIGN_OR_RETURN(const Timetable daily, Timetable::Compile({"0 9 * * 1-5", {}, HostZoneName()}));
  Register("Count a year of seconds", [=](Time t) { return busy.Count(t, t + absl::Hours(8760)); });
  Register("Previous", [=](Time t) { return daily.Previous(t); });
  Register("Identity", [=](Time) { return daily.Identity(); });
  Register("Describe", [=](Time) { return Describe(daily); });
  Register("Warnings", [=](Time t) { return Warnings(daily, t); });
  return OkStatus();
}

}  // namespace
}  // namespace cronwright::schedule

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  const cronwright::Status status = cronwright::schedule::RegisterAll(argc > 1 ? argv[1] : nullptr);
  if (!status.ok()) {
    fmt::print(stderr, "{}\n", cronwright::MessageOf(status));
    return 2;
  }
  benchmark::RunSpecifiedBenchmarks();
}
