#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "base/time.h"
#include "schedule/calendar.h"
#include "schedule/timetable.h"

// Shorthands for this module's tests. They abort on bad input.

namespace cronwright::schedule {

inline Time Utc(std::string_view text) { return ReadInstant(text, absl::UTCTimeZone()).value(); }

inline Timetable Compiled(const Spec& spec) { return Timetable::Compile(spec).value(); }

/// Closed at weekends and on `dates`.
inline std::shared_ptr<const Calendar> Office(const std::vector<std::string_view>& dates) {
  CalendarSpec spec = {"uk", {absl::Weekday::saturday, absl::Weekday::sunday}};
  for (std::string_view date : dates) spec.closed_dates.push_back(ReadDateRange(date).value());
  return Calendar::Build(spec).value();
}

/// Up to `count` ticks on the timetable's own clock, joined by commas.
inline std::string Ticks(const Timetable& timetable, std::string_view after, size_t count) {
  std::vector<std::string> ticks;
  for (auto tick = timetable.Next(Utc(after)); tick && ticks.size() < count;
       tick = timetable.Next(*tick)) {
    ticks.push_back(WriteLocalTime(*tick, timetable.zone()));
  }
  return Join(ticks, ", ");
}

}  // namespace cronwright::schedule
