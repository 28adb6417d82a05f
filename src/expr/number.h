#pragma once

#include <compare>
#include <cstdint>

#include "expr/value.h"

namespace cronwright::expr {

/// Whether `value` is in the range where doubles hold every whole number.
inline bool FitsDouble(int64_t value) {
  constexpr int64_t kLimit = int64_t{1} << 53;
  return value >= -kLimit && value <= kLimit;
}

/// Orders two numbers of any kinds. As CEL defines it, an integer meets a double as a double.
inline std::partial_ordering CompareNumbers(const Value& a, const Value& b) {
  if (a.kind() == Kind::kDouble || b.kind() == Kind::kDouble) return a.ToDouble() <=> b.ToDouble();
  const bool a_negative = a.kind() == Kind::kInt && a.AsInt() < 0;
  const bool b_negative = b.kind() == Kind::kInt && b.AsInt() < 0;
  if (a_negative != b_negative) return b_negative <=> a_negative;
  return a.AsUint() <=> b.AsUint();
}

}  // namespace cronwright::expr
