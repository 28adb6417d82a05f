#include "operations/times.h"

#include <algorithm>

#include "base/text.h"

namespace cronwright::operations {
namespace {

std::optional<Time> ReadTimeOfDay(std::string_view text, absl::TimeZone zone, Time now,
                                  bool ahead) {
  const auto on = [&](absl::CivilDay day) {
    return ReadInstant(fmt::format("{} {}", absl::FormatCivilTime(day), text), zone);
  };
  const absl::CivilDay today = absl::ToCivilDay(now, zone);
  const StatusOr<Time> time = on(today);
  if (!time.ok()) return std::nullopt;
  return (*time > now) == ahead ? *time : on(today + (ahead ? 1 : -1)).value_or(*time);
}

}  // namespace

StatusOr<Time> ReadTime(std::string_view text, absl::TimeZone zone, Time now, Leaning leaning) {
  text = Trim(text);
  if (EqualsIgnoreCase(text, "now")) return now;
  if (StatusOr<Time> instant = ReadInstant(text, zone); instant.ok()) return instant;
  const bool is_signed = text.starts_with('+') || text.starts_with('-');
  const bool ahead = is_signed ? text.starts_with('+') : leaning == Leaning::kFuture;
  if (const StatusOr<Duration> duration = ReadDuration(text.substr(is_signed ? 1 : 0));
      duration.ok()) {
    return ahead ? now + *duration : now - *duration;
  }
  if (const std::optional<Time> time = ReadTimeOfDay(text, zone, now, ahead)) return *time;
  return Invalid(
      "\"{}\" is not a time; write 2027-03-15T08:00:00Z, \"2027-03-15 08:00\", 08:00 or 2h", text);
}

absl::TimeZone ZoneOf(const std::vector<Period>& periods) {
  if (periods.empty()) return absl::UTCTimeZone();
  return std::ranges::max_element(periods, {},
                                  [](const Period& period) { return period.span.until; })
      ->timetable.zone();
}

}  // namespace cronwright::operations
