#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <limits>
#include <string_view>

#include <absl/time/civil_time.h>

// Searches work on plain numbers. An *instant* counts seconds from the Unix epoch, a *local* time
// counts them on a zone's clock from 1970-01-01 00:00, and a *day* counts days from that date.

namespace cronwright::schedule {

inline constexpr int64_t kMinute = 60;
inline constexpr int64_t kHour = 60 * kMinute;
inline constexpr int64_t kDay = 24 * kHour;

/// A search that found nothing. Cheaper than std::optional in the innermost loops.
inline constexpr int64_t kNever = std::numeric_limits<int64_t>::min();

inline constexpr std::array<std::string_view, 7> kWeekdayNames = {
    "Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"};
inline constexpr std::array<std::string_view, 12> kMonthNames = {
    "January", "February", "March",     "April",   "May",      "June",
    "July",    "August",   "September", "October", "November", "December"};

constexpr int64_t FloorMod(int64_t number, int64_t divisor) {
  const int64_t rest = number % divisor;
  return rest < 0 ? rest + divisor : rest;
}
constexpr int64_t FloorDiv(int64_t number, int64_t divisor) {
  return number / divisor - (number % divisor < 0 ? 1 : 0);
}

constexpr int64_t DayOf(int64_t local) { return FloorDiv(local, kDay); }

constexpr int64_t DayOf(int year, int month, int day) {
  return std::chrono::sys_days(std::chrono::year(year) / month / day).time_since_epoch().count();
}

inline int64_t DayOf(absl::CivilDay date) {
  return DayOf(static_cast<int>(date.year()), date.month(), date.day());
}

constexpr std::chrono::year_month_day YearMonthDay(int64_t day) {
  return std::chrono::sys_days(std::chrono::days(day));
}

inline absl::CivilDay DateOf(int64_t day) {
  const auto date = YearMonthDay(day);
  return absl::CivilDay(int{date.year()}, unsigned{date.month()}, unsigned{date.day()});
}

/// 0 is Sunday.
constexpr int WeekdayOf(int64_t day) { return static_cast<int>(FloorMod(day + 4, 7)); }
constexpr int WeekdayOf(absl::Weekday weekday) { return (static_cast<int>(weekday) + 1) % 7; }

constexpr int DaysInMonth(int year, int month) {
  return static_cast<int>(unsigned{(std::chrono::year(year) / month / std::chrono::last).day()});
}

/// Ticks lie in the years that RFC 3339 can write.
inline constexpr int64_t kFirstInstant = DayOf(1, 1, 1) * kDay;
inline constexpr int64_t kLastInstant = DayOf(10'000, 1, 1) * kDay - 1;

}  // namespace cronwright::schedule
