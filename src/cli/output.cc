#include "cli/output.h"

#include <algorithm>
#include <cstdio>
#include <limits>

#include <absl/strings/ascii.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/text.h"
#include "base/utf8.h"
#include "expr/json.h"

namespace cronwright::cli {
namespace {

constexpr size_t kGap = 2;
constexpr size_t kLeastLastColumn = 24;

size_t TerminalWidth() {
  winsize size{};
  const bool known = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
  return known ? size.ws_col : std::numeric_limits<size_t>::max();
}

void WriteLine(std::string_view line, std::FILE* stream) {
  std::fwrite(line.data(), 1, line.size(), stream);
  std::fputc('\n', stream);
}

}  // namespace

void PrintLine(std::string_view line) { WriteLine(line, stdout); }
void PrintJson(const expr::Value& value) { PrintLine(expr::ToJson(value)); }

void Remark(std::string_view line) {
  std::fflush(stdout);
  WriteLine(line, stderr);
}

std::string Printable(std::string_view text) {
  std::string printable(text);
  std::ranges::replace_if(printable, absl::ascii_iscntrl, ' ');
  return printable;
}

std::string ShowTime(std::optional<Time> time, absl::TimeZone zone) {
  return time ? WriteLocalTime(*time, zone) : "-";
}

std::string ShowDuration(Duration duration) {
  for (Duration unit :
       {absl::Minutes(1), absl::Seconds(1), absl::Milliseconds(100), absl::Milliseconds(1)}) {
    if (duration >= (unit < absl::Seconds(1) ? 10 : 60) * unit)
      return WriteDuration(absl::Trunc(duration, unit));
  }
  return WriteDuration(absl::Ceil(duration, absl::Microseconds(100)));
}

void Table::Add(std::vector<std::string> row) {
  widths_.resize(std::max(widths_.size(), row.size()));
  for (size_t i = 0; i < row.size(); ++i) {
    row[i] = Printable(row[i]);
    widths_[i] = std::max(widths_[i], CountCodePoints(row[i]));
  }
  rows_.push_back(std::move(row));
}

void Table::Print() const {
  const size_t width = TerminalWidth();
  for (const std::vector<std::string>& row : rows_) {
    std::string line;
    for (size_t i = 0; i + 1 < row.size(); ++i) {
      line.append(row[i]).append(widths_[i] - CountCodePoints(row[i]) + kGap, ' ');
    }
    const size_t used = CountCodePoints(line) + 1;
    line += Abbreviate(row.back(), std::max(width, used + kLeastLastColumn) - used);
    PrintLine(FromAbsl(absl::StripTrailingAsciiWhitespace(line)));
  }
}

}  // namespace cronwright::cli
