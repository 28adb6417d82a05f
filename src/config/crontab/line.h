#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "base/text_error.h"

namespace cronwright::config::crontab {

/// One line of a crontab, read from left to right. Each `part` is a view into it.
class Line {
 public:
  explicit Line(std::string_view text) : text_(text), rest_(text) { Skip(0); }

  /// What is left, from its first character that is not blank.
  std::string_view rest() const { return rest_; }
  std::string_view TakeWord();
  void Skip(size_t bytes);

  Status Error(std::string_view part, std::string message, std::string hint = {}) const;
  /// For what is imported, but not as cron had it or not as it was probably meant.
  void Warn(std::string_view part, std::string message, std::string hint);
  const std::vector<TextError>& warnings() const { return warnings_; }

 private:
  TextError At(std::string_view part, std::string message, std::string hint) const;

  std::string_view text_;
  std::string_view rest_;
  std::vector<TextError> warnings_;
};

}  // namespace cronwright::config::crontab
