#include "yaml/position.h"

#include <algorithm>

#include "base/utf8.h"

namespace cronwright::yaml {
namespace {

bool IsBreak(char c) { return c == '\n' || c == '\r'; }
bool IsSpace(char c) { return c == ' ' || c == '\t' || IsBreak(c); }

size_t EscapeSize(char letter) {
  if (letter == 'x') return 4;
  if (letter == 'u') return 6;
  return letter == 'U' ? 10 : 2;
}

size_t StartOfContent(Style style, std::string_view source, size_t start) {
  if (style == Style::kPlain) return start;
  return style == Style::kBlock ? source.find_first_of("\r\n", start) : start + 1;
}

}  // namespace

// Walks the value and its source side by side. But for escapes, they differ only in white space.
size_t PositionInScalar(const Node& scalar, size_t offset, std::string_view source, size_t origin) {
  const std::string_view value = scalar.text();
  // An error at the end belongs after the last word, not on the line below a block scalar.
  offset = std::min(offset, value.find_last_not_of(" \t\n") + 1);
  size_t read = 0;
  size_t at = StartOfContent(scalar.style(), source, scalar.position() - origin);
  while (at + 1 < source.size() && read < value.size()) {
    const bool is_escape = scalar.style() == Style::kDoubleQuoted && source[at] == '\\';
    if (is_escape && IsBreak(source[at + 1])) {
      at = source.find_first_not_of(" \t\r\n", at + 1);
    } else if (IsSpace(source[at]) && !IsSpace(value[read])) {
      ++at;
    } else if (read >= offset) {
      break;
    } else if (is_escape) {
      at += EscapeSize(source[at + 1]);
      read += DecodeUtf8(value.substr(read)).size;
    } else if (IsSpace(value[read]) && !IsSpace(source[at])) {
      ++read;
    } else {
      at += scalar.style() == Style::kSingleQuoted && source[at] == '\'' ? 2 : 1;
      ++read;
    }
    at = std::min(at, source.size());
  }
  if (read < offset && at < source.size()) ++at;
  return origin + std::min(at, source.size());
}

LineIndex::LineIndex(std::string_view text)
    : text_(text), starts_{text.size() - WithoutBom(text).size()} {
  for (size_t i = 0; i < text.size(); ++i) {
    if (IsBreak(text[i]) && text.substr(i, 2) != "\r\n") starts_.push_back(i + 1);
  }
}

Place LineIndex::PlaceOf(size_t offset) const {
  offset = std::clamp(offset, starts_.front(), text_.size());
  const auto next = std::ranges::upper_bound(starts_, offset);
  const size_t start = next[-1];
  std::string_view line = text_.substr(start, next == starts_.end() ? text_.size() : *next - start);
  while (!line.empty() && IsBreak(line.back())) line.remove_suffix(1);
  const size_t offset_in_line = std::min(offset - start, line.size());
  return {.line = static_cast<size_t>(next - starts_.begin()),
          .column = CountCodePoints(line.substr(0, offset_in_line)) + 1,
          .line_text = line,
          .offset_in_line = offset_in_line};
}

}  // namespace cronwright::yaml
