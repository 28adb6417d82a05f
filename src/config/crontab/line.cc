#include "config/crontab/line.h"

#include <algorithm>

namespace cronwright::config::crontab {

void Line::Skip(size_t bytes) {
  rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t", bytes), rest_.size()));
}

std::string_view Line::TakeWord() {
  const std::string_view word = rest_.substr(0, rest_.find_first_of(" \t"));
  Skip(word.size());
  return word;
}

TextError Line::At(std::string_view part, std::string message, std::string hint) const {
  return {std::move(message), static_cast<size_t>(part.data() - text_.data()), part.size(),
          std::move(hint)};
}

Status Line::Error(std::string_view part, std::string message, std::string hint) const {
  return ToStatus(At(part, std::move(message), std::move(hint)));
}

void Line::Warn(std::string_view part, std::string message, std::string hint) {
  warnings_.push_back(At(part, std::move(message), std::move(hint)));
}

}  // namespace cronwright::config::crontab
