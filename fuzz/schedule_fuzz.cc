// The first byte picks the dialect, the zone and the calendar; the rest is the expression.

#include <cstdint>
#include <cstdlib>

#include "schedule/explain.h"
#include "schedule/timetable.h"

namespace cronwright::schedule {
namespace {

void Require(bool condition) {
  if (!condition) std::abort();
}

void Exercise(uint8_t choice, std::string_view expression) {
  constexpr const char* kZones[] = {"UTC", "America/Havana", "Australia/Lord_Howe", "Pacific/Apia"};
  static const auto calendar = Calendar::Build({"office", {absl::Weekday::sunday}}).value();
  const auto timetable = Timetable::Compile({.expression = std::string(expression),
                                             .dialect = static_cast<Dialect>(choice % 4),
                                             .timezone = kZones[choice / 4 % 4],
                                             .calendar = choice < 64 ? nullptr : calendar,
                                             .on_closed = static_cast<OnClosed>(choice / 64 % 3)});
  if (!timetable.ok()) return;
  Require(Timetable::Decode(timetable->Encode(), timetable->calendar())->Identity() ==
          timetable->Identity());
  const Time now = absl::FromUnixSeconds(1'800'000'000);
  Require(!Describe(*timetable).empty());
  Warnings(*timetable, now);
  const std::optional<Time> tick = timetable->Next(now);
  if (!tick) return;
  Require(*tick > now && timetable->Count(now, *tick) == 1);
  Require(timetable->Previous(*tick + absl::Seconds(1)) == tick);
  Require(WhyNotDue(*timetable, *tick).empty());
  NoteFor(*timetable, *tick);
}

}  // namespace
}  // namespace cronwright::schedule

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size == 0) return 0;
  cronwright::schedule::Exercise(data[0], {reinterpret_cast<const char*>(data) + 1, size - 1});
  return 0;
}
