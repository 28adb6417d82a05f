#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "schedule/civil.h"
#include "schedule/field.h"
#include "schedule/rules.h"
#include "schedule/spec.h"

namespace cronwright::schedule {

/// What is behind a Timetable.
struct Plan {
  Rules rules;
  int64_t first = 0;  // the bounds in whole seconds, both included
  int64_t last = 0;

  // As they were given.
  std::string expression;
  Dialect dialect = Dialect::kStandard;
  std::optional<Gap> gap;
  std::optional<Fold> fold;
  std::optional<uint64_t> seed;  // only if the expression uses `H`
  std::optional<Time> start_at;
  std::optional<Time> end_at;
  std::shared_ptr<const Calendar> calendar;
  std::array<Spelling, kUnitCount> spelling;
  bool both_day_fields = false;
};

/// Reads `spec`, with `seed` in place of its hash key. It does not ask whether it ever fires.
StatusOr<std::shared_ptr<const Plan>> MakePlan(const Spec& spec, uint64_t seed);

/// An error if the plan has no ticks to come, whatever the date and its bounds.
Status CheckThatItFires(const Plan& plan, const Spec& spec);

/// The last whole second not after `time`, and the first not before it. Either is at most two
/// seconds outside the years in which ticks lie.
inline int64_t FloorSecond(Time time) {
  return std::clamp(absl::ToUnixSeconds(time), kFirstInstant - 1, kLastInstant + 1);
}

inline int64_t CeilSecond(Time time) {
  const int64_t floor = FloorSecond(time);
  return absl::FromUnixSeconds(floor) < time ? floor + 1 : floor;
}

}  // namespace cronwright::schedule
