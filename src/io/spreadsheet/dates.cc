#include <array>

#include <absl/time/civil_time.h>
#include <re2/re2.h>

#include "base/text.h"
#include "io/spreadsheet/spelling.h"

namespace cronwright::io {
namespace {

constexpr size_t kMaxDateBytes = 64;
constexpr int kFirstYearOf1900s = 69;  // for years of two digits, as POSIX has it

constexpr std::array<std::string_view, 12> kMonths = {
    "january", "february", "march",     "april",   "may",      "june",
    "july",    "august",   "september", "october", "november", "december"};

// 0 if `name` starts no month's name.
int MonthNamed(const std::string& name) {
  const std::string lower = ToLower(name);
  for (size_t i = 0; i < kMonths.size(); ++i) {
    if (kMonths[i].starts_with(lower)) return static_cast<int>(i) + 1;
  }
  return 0;
}

struct Day {
  std::string year;
  int month = 0;
  int day = 0;
};

bool TakeDay(re2::StringPiece& text, DateOrder order, bool forced, Day& date) {
  static const RE2 kYearFirst(R"((\d{4})[-/.](\d\d?)[-/.](\d\d?))");
  static const RE2 kYearLast(R"((\d\d?)[-/](\d\d?)[-/](\d{4}|\d\d))");
  static const RE2 kDotted(R"((\d\d?)\. ?(\d\d?)\. ?(\d{4}))");
  static const RE2 kShortDotted(R"((\d\d)\.(\d\d)\.(\d\d))");
  static const RE2 kWeekday(R"((?i)(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )");
  static const RE2 kDayThenName(
      R"((\d\d?)(?:st|nd|rd|th|\.)?[- ]?(\pL{3,})\.?,?[- ]?(\d{4}|\d\d))");
  static const RE2 kNameThenDay(R"((\pL{3,})\.? (\d\d?)(?:st|nd|rd|th)?,? (\d{4}))");
  static const RE2 kCompact(R"((\d{4})(\d\d)(\d\d))");

  auto& [year, month, day] = date;
  if (RE2::Consume(&text, kYearFirst, &year, &month, &day)) return true;
  const bool dotted = RE2::Consume(&text, kDotted, &day, &month, &year) ||
                      RE2::Consume(&text, kShortDotted, &day, &month, &year);
  if (dotted || RE2::Consume(&text, kYearLast, &day, &month, &year)) {
    if (order == DateOrder::kMonthFirst && (forced || !dotted)) std::swap(day, month);
    return true;
  }
  RE2::Consume(&text, kWeekday);
  std::string name;
  if (RE2::Consume(&text, kDayThenName, &day, &name, &year) ||
      RE2::Consume(&text, kNameThenDay, &name, &day, &year)) {
    month = MonthNamed(name);
    return true;
  }
  return forced && RE2::Consume(&text, kCompact, &year, &month, &day);
}

// `T08:30:00`, with the fraction and the zone if they are given.
std::optional<std::string> ReadTimeOfDay(re2::StringPiece text) {
  static const RE2 kTime(R"((?i)(?:T|,? +)(\d\d?):([0-5]\d)(?::([0-5]\d)(?:[.,](\d*?)0*)?)?)"
                         R"((?:[ \x{A0}\x{202F}]?([ap])m)? ?(?:(z|utc|gmt)|([-+]\d\d):?(\d\d)?)?)");
  int hour = 0;
  std::string minute, second, fraction, half, utc, zone_hours, zone_minutes;
  if (!RE2::FullMatch(text, kTime, &hour, &minute, &second, &fraction, &half, &utc, &zone_hours,
                      &zone_minutes) ||
      hour > (half.empty() ? 23 : 12)) {
    return std::nullopt;
  }
  if (!half.empty()) hour = hour % 12 + (EqualsIgnoreCase(half, "p") ? 12 : 0);
  std::string time = fmt::format("T{:02}:{}:{:0>2}", hour, minute, second);
  if (!fraction.empty()) time += "." + fraction;
  if (!utc.empty()) time += 'Z';
  if (!zone_hours.empty()) time += fmt::format("{}:{:0>2}", zone_hours, zone_minutes);
  return time;
}

}  // namespace

std::optional<std::string> ReadDate(std::string_view text, DateOrder order, bool forced) {
  re2::StringPiece rest(text.data(), text.size());
  Day date;
  if (text.size() > kMaxDateBytes || !TakeDay(rest, order, forced, date)) return std::nullopt;
  int64_t year = ParseInt(date.year).value_or(0);
  if (date.year.size() == 2) year += year < kFirstYearOf1900s ? 2000 : 1900;
  const absl::CivilDay civil(year, date.month, date.day);
  if (civil.month() != date.month || civil.day() != date.day) return std::nullopt;
  const std::optional<std::string> time = rest.empty() ? "" : ReadTimeOfDay(rest);
  if (!time) return std::nullopt;
  return fmt::format("{:04}-{:02}-{:02}{}", year, date.month, date.day, *time);
}

}  // namespace cronwright::io
