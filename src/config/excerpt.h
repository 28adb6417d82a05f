#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace cronwright::config {

struct Excerpt {
  std::string line;
  std::string caret;
};

/// `line`, cut to a terminal's width around the marked bytes, and the caret that goes below it.
Excerpt MakeExcerpt(std::string_view line, size_t offset, size_t length);

/// What may be a password or a token on a line that could not be parsed. Where such a value ends
/// is not known, so it is all the rest of the line.
std::vector<std::string_view> GuessCredentials(std::string_view line);

/// Valid UTF-8 on one line, with a blank for each control character.
std::string Printable(std::string_view text);

}  // namespace cronwright::config
