#include "config/excerpt.h"

#include <algorithm>

#include <absl/strings/ascii.h>

#include "base/text.h"
#include "base/utf8.h"

namespace cronwright::config {
namespace {

constexpr size_t kWidth = 120;
constexpr size_t kBeforeCaret = 60;

size_t StartOfCharacter(std::string_view text, size_t at) {
  while (at > 0 && at < text.size() && (text[at] & 0xC0) == 0x80) --at;
  return std::min(at, text.size());
}

}  // namespace

Excerpt MakeExcerpt(std::string_view line, size_t offset, size_t length) {
  const bool is_cut = line.size() > kWidth && offset > kBeforeCaret;
  const size_t first = is_cut ? StartOfCharacter(line, offset - kBeforeCaret) : 0;
  const size_t end = StartOfCharacter(line, first + kWidth);
  const std::string before = (first > 0 ? "…" : "") + Printable(line.substr(first, offset - first));
  const std::string after = Printable(line.substr(offset, std::max(end, offset) - offset));
  const std::string marked = after.substr(0, length);
  const size_t width = CountCodePoints(marked.substr(0, marked.find_last_not_of(' ') + 1));
  return {before + after + (end < line.size() ? "…" : ""),
          std::string(CountCodePoints(before), ' ') + '^' +
              std::string(std::max<size_t>(width, 1) - 1, '~')};
}

std::vector<std::string_view> GuessCredentials(std::string_view line) {
  constexpr size_t kNone = std::string_view::npos;
  std::vector<std::string_view> guesses;
  const std::string lower = ToLower(line);
  for (const std::string_view word : {"password", "passphrase", "token", "clientsecret", "_secret",
                                      "key", "authorization", "dsn"}) {
    for (size_t at = lower.find(word); at != kNone; at = lower.find(word, at + 1)) {
      const size_t end = at + word.size();
      const size_t start = lower.find_first_not_of("\"': =\t", end);
      const bool is_plain_key = word == "key" && (at == 0 || !absl::ascii_isalpha(lower[at - 1]));
      if (start == kNone || start == end || is_plain_key) continue;
      const std::string_view value = Trim(line.substr(start));
      if (value.starts_with("${") || value.starts_with("{secret")) continue;
      guesses.push_back(value);
      break;
    }
  }
  const size_t scheme = line.find("://");
  const size_t colon = scheme == kNone ? kNone : line.find(':', scheme + 1);
  if (const size_t at = line.rfind('@'); at != kNone && colon < at) {
    guesses.push_back(line.substr(colon + 1, at - colon - 1));
  }
  std::ranges::sort(guesses, std::greater(), &std::string_view::size);  // one may hold another
  return guesses;
}

std::string Printable(std::string_view text) {
  std::string printable = ToValidUtf8(std::string(text));
  std::ranges::replace_if(printable, absl::ascii_iscntrl, ' ');
  return printable;
}

}  // namespace cronwright::config
