#pragma once

#include <optional>
#include <string>
#include <vector>

#include "schedule/spec.h"

namespace cronwright::schedule {

/// An entry of `times`, each value as it was written.
struct TimesEntry {
  std::optional<std::string> mode;  // everyDay when unset
  std::optional<std::string> minute;
  std::optional<std::string> hour;
  std::optional<std::string> weekday;
  std::optional<std::string> day_of_month;
  std::optional<std::string> cron_expression;
};

struct TimesError {
  std::string key;  // as in files, such as "dayOfMonth"; the entry may lack it
  std::string message;
  std::string hint;  // may be empty
};

struct TimesExpression {
  std::string expression;  // meaningful only when there are no errors
  std::vector<TimesError> errors;
};

/// The expression for `entry`, to be compiled in `dialect`, which is unset if the file names none.
/// A `custom` entry's expression comes back as written, so Compile's offsets point into it.
TimesExpression ExpressionOf(const TimesEntry& entry, std::optional<Dialect> dialect);

}  // namespace cronwright::schedule
