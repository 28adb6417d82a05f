#pragma once

#include <string>
#include <string_view>

#include <absl/time/time.h>

#include "base/status.h"

namespace cronwright {

using absl::Duration;
using absl::Time;

/// The wall clock.
Time Now();

/// Reads `500ms`, `90s`, `1h30m`, `7d` or `0`. Never negative, and at most 1,000 years.
StatusOr<Duration> ReadDuration(std::string_view text);

/// The inverse of ReadDuration.
std::string WriteDuration(Duration duration);

/// Reads RFC 3339, or a date with an optional time of day (`2027-03-15 08:00`) in `zone`.
StatusOr<Time> ReadInstant(std::string_view text, absl::TimeZone zone);

/// RFC 3339 in UTC, with only as many decimals as are needed.
std::string WriteInstant(Time time);

/// `2027-03-15 08:00 CET`, with seconds where they are not zero.
std::string WriteLocalTime(Time time, absl::TimeZone zone);

}  // namespace cronwright
