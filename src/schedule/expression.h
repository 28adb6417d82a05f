#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "schedule/field.h"
#include "schedule/pattern.h"

namespace cronwright::schedule {

/// What the text of a schedule says, apart from its zone.
struct Expression {
  int64_t interval = 0;  // of `@every`, in seconds; the rest is then unused
  Pattern pattern;
  std::array<Spelling, kUnitCount> spelling;
  bool both_day_fields = false;  // both restrict as written, whatever they come to
};

/// The words of `text` that follow any zone prefix, as views into it.
std::vector<std::string_view> FieldsOf(std::string_view text);

/// Errors are TextErrors.
StatusOr<Expression> ReadExpression(const Source& source);

}  // namespace cronwright::schedule
