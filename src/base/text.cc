#include "base/text.h"

#include <algorithm>
#include <charconv>
#include <numeric>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

namespace cronwright {
namespace {

// Insertions, deletions, substitutions and swaps of neighbours each count as one.
size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> older(b.size() + 1);
  std::vector<size_t> previous(b.size() + 1);
  std::vector<size_t> row(b.size() + 1);
  std::iota(previous.begin(), previous.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t substitution = previous[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, substitution});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
    older.swap(previous);
    previous.swap(row);
  }
  return previous[b.size()];
}

}  // namespace

std::vector<std::string_view> Split(std::string_view text, char separator) {
  // Abseil gives no piece at all for a view that points nowhere.
  if (text.empty()) return {text};
  std::vector<std::string_view> pieces;
  pieces.reserve(std::ranges::count(text, separator) + 1);
  for (absl::string_view piece : absl::StrSplit(ToAbsl(text), separator)) {
    pieces.push_back(FromAbsl(piece));
  }
  return pieces;
}

std::string Join(const std::vector<std::string>& pieces, std::string_view separator) {
  return absl::StrJoin(pieces, ToAbsl(separator));
}

std::string_view Trim(std::string_view text) {
  return FromAbsl(absl::StripAsciiWhitespace(ToAbsl(text)));
}

std::string ToLower(std::string_view text) { return absl::AsciiStrToLower(ToAbsl(text)); }

bool EqualsIgnoreCase(std::string_view a, std::string_view b) {
  return absl::EqualsIgnoreCase(ToAbsl(a), ToAbsl(b));
}

std::optional<int64_t> ParseInt(std::string_view text) {
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return number;
}

std::string Count(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string ListInWords(const std::vector<std::string>& items, std::string_view conjunction) {
  if (items.size() < 2) return Join(items, "");
  return fmt::format("{} {} {}", absl::StrJoin(items.begin(), items.end() - 1, ", "), conjunction,
                     items.back());
}

std::string DidYouMean(std::string_view given, const std::vector<std::string>& candidates) {
  const std::string wanted = ToLower(given);
  size_t best_distance = std::clamp<size_t>(given.size() / 3, 1, 3) + 1;
  const std::string* best = nullptr;
  for (const std::string& candidate : candidates) {
    const size_t gap =
        std::max(given.size(), candidate.size()) - std::min(given.size(), candidate.size());
    if (gap >= best_distance) continue;
    if (size_t distance = EditDistance(wanted, ToLower(candidate)); distance < best_distance) {
      best_distance = distance;
      best = &candidate;
    }
  }
  return best ? fmt::format("did you mean \"{}\"?", *best) : "";
}

}  // namespace cronwright
