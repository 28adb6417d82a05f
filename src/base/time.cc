#include "base/time.h"

#include <chrono>

#include "base/text.h"

namespace cronwright {
namespace {

constexpr int64_t kMaxDays = 365'000;
constexpr Duration kDay = absl::Hours(24);

// Abseil knows no days, so they are split off first.
std::optional<Duration> ReadDaysAndRest(std::string_view text) {
  Duration days;
  if (size_t mark = text.find('d'); mark != std::string_view::npos) {
    const auto count = ParseInt(text.substr(0, mark));
    if (!count || *count < 0 || *count > kMaxDays) return std::nullopt;
    days = *count * kDay;
    text.remove_prefix(mark + 1);
    if (text.empty()) return days;
  }
  Duration rest;
  if (text.starts_with('-') || !absl::ParseDuration(ToAbsl(text), &rest)) return std::nullopt;
  if (rest > kMaxDays * kDay) return std::nullopt;
  return days + rest;
}

}  // namespace

Time Now() { return absl::FromChrono(std::chrono::system_clock::now()); }

StatusOr<Duration> ReadDuration(std::string_view text) {
  if (auto duration = ReadDaysAndRest(Trim(text))) return *duration;
  return Invalid(
      "\"{}\" is not a duration; write a number and a unit, as in 500ms, 90s, 1h30m or 7d", text);
}

std::string WriteDuration(Duration duration) {
  if (duration == absl::ZeroDuration()) return "0s";
  if (duration < 2 * kDay) return absl::FormatDuration(duration);
  const int64_t days = absl::IDivDuration(duration, kDay, &duration);
  return fmt::format("{}d{}", days,
                     duration == absl::ZeroDuration() ? "" : absl::FormatDuration(duration));
}

StatusOr<Time> ReadInstant(std::string_view text, absl::TimeZone zone) {
  std::string spelled(Trim(text));
  constexpr size_t kDateSize = 10;
  if (spelled.size() > kDateSize && spelled[kDateSize] == ' ') spelled[kDateSize] = 'T';
  const bool starts_with_year = spelled.find('-') == 4;
  for (const char* format : {"%Y-%m-%d%ET%H:%M:%E*S%Ez", "%Y-%m-%d%ET%H:%M%Ez",
                             "%Y-%m-%d%ET%H:%M:%E*S", "%Y-%m-%d%ET%H:%M", "%Y-%m-%d"}) {
    Time time;
    if (starts_with_year && absl::ParseTime(format, spelled, zone, &time, nullptr)) return time;
  }
  return Invalid("\"{}\" is not a time; write 2027-03-15T08:00:00Z or 2027-03-15 08:00", text);
}

std::string WriteInstant(Time time) {
  return absl::FormatTime("%E4Y-%m-%dT%H:%M:%E*SZ", time, absl::UTCTimeZone());
}

std::string WriteLocalTime(Time time, absl::TimeZone zone) {
  const bool whole_minute = zone.At(time).cs.second() == 0;
  return absl::FormatTime(whole_minute ? "%Y-%m-%d %H:%M %Z" : "%Y-%m-%d %H:%M:%S %Z", time, zone);
}

}  // namespace cronwright
