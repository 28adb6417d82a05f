#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "schedule/bits.h"
#include "schedule/field.h"
#include "schedule/rules.h"

// Pieces of English that descriptions, warnings and notes share.

namespace cronwright::schedule {

/// "09:00", or "09:00:30" where the seconds are not zero.
std::string ClockInWords(int64_t local);

/// "31 May 2027".
std::string DateInWords(int64_t day);

/// "1st", "22nd".
std::string Ordinal(int number);

/// Neighbouring values. `last` is below `first` if they go round the end of their unit.
struct Run {
  int first;
  int last;
  int size;
};

/// With `wrap`, a run may go round the end of the unit, as Friday to Monday does.
std::vector<Run> RunsOf(Bits values, Unit unit, bool wrap);

/// One item for each value, but "a to c" for three or more neighbours.
std::vector<std::string> ItemsOf(Bits values, Unit unit,
                                 const std::function<std::string(int)>& name);

/// "January, March and June to August".
std::string MonthsInWords(Bits months);

/// "02:30 does not exist on 28 March 2027 (the clocks go from 02:00 to 03:00)", or "occurs twice".
/// `local` is a time that the change at the beginning of `period` skips or repeats.
std::string ClockChangeInWords(int64_t local, const Period& period);

/// The first time that the change at the beginning of `period` skips or repeats and that the rules
/// call for, or kNever.
int64_t FirstAffected(const Rules& rules, const Period& period);

/// What the rules do with such a time: "it fires at 03:00 instead".
std::string OutcomeInWords(const Rules& rules, const Period& period);

}  // namespace cronwright::schedule
