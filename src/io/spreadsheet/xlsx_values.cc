#include "io/spreadsheet/xlsx_values.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/time/time.h>

#include "base/status.h"
#include "base/text.h"
#include "base/utf8.h"

namespace cronwright::io {
namespace {

using Kind = NumberFormat::Kind;

constexpr size_t kNone = std::string_view::npos;
constexpr int64_t kMillisecondsPerDay = 86'400'000;
constexpr double kLastDay = 2'958'466;  // the end of 9999
constexpr absl::CivilDay kDayZero(1899, 12, 30);
constexpr absl::CivilDay kDayZeroFrom1904(1904, 1, 1);
// Workbooks count a 29 February 1900 that never was, so the days before it are off by one.
constexpr int kFirstOfMarch1900 = 61;

// A format's letters, without its literal text, colours and conditions. `[h]` counts as an hour.
std::string CodeLetters(std::string_view code) {
  std::string letters;
  for (size_t i = 0; i < code.size() && code[i] != ';'; ++i) {
    if (code[i] == '"' || code[i] == '[') {
      const size_t end = std::min(code.find(code[i] == '"' ? '"' : ']', i + 1), code.size());
      if (code[i] == '[' && code.find_first_not_of("hHmMsS", i + 1) == end) letters += 'h';
      i = end;
    } else if (code[i] == '\\' || code[i] == '_' || code[i] == '*') {
      ++i;
    } else {
      letters += absl::ascii_tolower(code[i]);
    }
  }
  return letters;
}

std::string TimeOfDay(int64_t milliseconds) {
  std::string text = fmt::format("{:02}:{:02}:{:02}", milliseconds / 3'600'000,
                                 milliseconds / 60'000 % 60, milliseconds / 1000 % 60);
  if (milliseconds % 1000 == 0) return text;
  text += fmt::format(".{:03}", milliseconds % 1000);
  return text.substr(0, text.find_last_not_of('0') + 1);
}

}  // namespace

NumberFormat NumberFormat::FromCode(std::string_view code) {
  const std::string letters = CodeLetters(code);
  if (letters.size() > 1 && letters.size() < 30 && letters.find_first_not_of('0') == kNone) {
    return {Kind::kPadded, letters.size()};
  }
  if (letters.find("standard") != kNone) return {};  // `General` in some languages
  const bool has_time = letters.find_first_of("hs") != kNone;
  const bool has_date = letters.find_first_of(has_time ? "yd" : "ydm") != kNone;
  if (!has_date) return {has_time ? Kind::kTime : Kind::kNumber};
  if (!has_time) return {Kind::kDate};
  return {code.find("UTC") != kNone ? Kind::kUtcDateTime : Kind::kDateTime};
}

NumberFormat NumberFormat::BuiltIn(int id) {
  const auto within = [id](int first, int last) { return id >= first && id <= last; };
  if (id == 22) return {Kind::kDateTime};
  if (within(18, 21) || within(45, 47) || within(32, 33)) return {Kind::kTime};
  if (within(14, 17) || within(27, 36) || within(50, 58)) return {Kind::kDate};
  return {};
}

std::optional<std::string> TextOfNumber(double number, NumberFormat format, bool from_1904) {
  if (format.kind == Kind::kNumber || !(number >= 0)) return std::nullopt;
  if (format.kind == Kind::kPadded) {
    if (number != std::floor(number)) return std::nullopt;
    return fmt::format("{:0{}.0f}", number, format.width);
  }
  if (number >= kLastDay) return std::nullopt;
  const int64_t milliseconds = std::llround(number * kMillisecondsPerDay);
  if (format.kind == Kind::kTime) return TimeOfDay(milliseconds);
  const int64_t days = milliseconds / kMillisecondsPerDay;
  const int64_t time = milliseconds % kMillisecondsPerDay;
  const absl::CivilDay day =
      from_1904 ? kDayZeroFrom1904 + days : kDayZero + days + (days < kFirstOfMarch1900 ? 1 : 0);
  std::string text = fmt::format("{:04}-{:02}-{:02}", day.year(), day.month(), day.day());
  if (format.kind == Kind::kDate && time == 0) return text;
  return fmt::format("{}T{}{}", text, TimeOfDay(time),
                     format.kind == Kind::kUtcDateTime ? "Z" : "");
}

std::optional<SerialDate> ToSerialDate(std::string_view text) {
  if (text.size() < 10 || text.size() > 24 || text[4] != '-' || text[7] != '-') return std::nullopt;
  const Kind with_time = text.ends_with('Z') ? Kind::kUtcDateTime : Kind::kDateTime;
  const Kind kind = text.size() == 10 ? Kind::kDate : with_time;
  const std::string_view local = text.substr(0, text.find('Z'));
  absl::Time time;
  if (!absl::ParseTime(kind == Kind::kDate ? "%Y-%m-%d" : "%Y-%m-%dT%H:%M:%E*S", ToAbsl(local),
                       &time, nullptr)) {
    return std::nullopt;
  }
  const double days =
      absl::FDivDuration(time - absl::FromCivil(kDayZero, absl::UTCTimeZone()), absl::Hours(24));
  if (TextOfNumber(days, {kind}, false) != text) return std::nullopt;
  return SerialDate{days, kind};
}

void AppendUnescaped(std::string_view text, std::string& out) {
  constexpr size_t kEscapeSize = 7;
  for (size_t at = text.find("_x"); at != kNone && at + kEscapeSize <= text.size();
       at = text.find("_x")) {
    uint16_t unit = 0;
    const char* digits = text.data() + at + 2;
    const bool is_escape = std::from_chars(digits, digits + 4, unit, 16).ptr == digits + 4 &&
                           digits[4] == '_' && (unit < 0xD800 || unit > 0xDFFF);
    out += text.substr(0, is_escape ? at : at + 1);
    if (is_escape) AppendUtf8(unit, out);
    text.remove_prefix(at + (is_escape ? kEscapeSize : 1));
  }
  out += text;
}

// libxlsxwriter escapes the other control characters.
std::string EscapeCellText(std::string_view text) {
  std::string escaped;
  for (size_t i = 0; i < text.size(); ++i) {
    escaped += text[i];
    if (text[i] == '_' && i + 6 < text.size() && text[i + 1] == 'x' && text[i + 6] == '_') {
      escaped += "x005F_";
    }
  }
  escaped = ToValidUtf8(std::move(escaped));
  if (text.find_first_of(std::string_view("\0\xEF", 2)) == kNone) return escaped;
  return absl::StrReplaceAll(
      escaped, {{{"\0", 1}, "_x0000_"}, {"\xEF\xBF\xBE", "_xFFFE_"}, {"\xEF\xBF\xBF", "_xFFFF_"}});
}

}  // namespace cronwright::io
