// From a pattern to instants, in three layers. The calendar turns matching dates into firing days;
// a moved tick keeps its time of day, so ticks that land together are one. Days and times of day
// give local times. The zone's periods, taken one at a time, turn those into instants.

#include <algorithm>

#include "schedule/civil.h"
#include "schedule/rules.h"

namespace cronwright::schedule {
namespace {

[[gnu::noinline]] int64_t SeekOpenDay(const Rules& rules, int64_t day, int step) {
  const int move = rules.move_step();
  // Begin at the first date whose tick can land on `day` or beyond.
  if (move == step) day = rules.NearestOpen(day - step, -step) + step;
  if (move == -step) day = rules.NearestOpen(day, step);
  while (true) {
    const int64_t match = rules.pattern.dates.Seek(day, step);
    if (match == kNever) return kNever;
    if (move != 0) return rules.NearestOpen(match, move);
    day = rules.NearestOpen(match, step);
    if (day == match) return day;
    if (day < DayOf(kFirstInstant) || day > DayOf(kLastInstant)) return kNever;
  }
}

int64_t SeekDay(const Rules& rules, int64_t day, int step) {
  return rules.calendar ? SeekOpenDay(rules, day, step) : rules.pattern.dates.Seek(day, step);
}

// The local times from `first` to `last` that the rules call for.
int64_t CountLocal(const Rules& rules, int64_t first, int64_t last) {
  const TimesOfDay& times = rules.pattern.times;
  int64_t count = 0;
  for (int64_t day = SeekDay(rules, DayOf(first), 1); day != kNever && day <= DayOf(last);
       day = SeekDay(rules, day + 1, 1)) {
    const int64_t midnight = day * kDay;
    count += times.CountBefore(static_cast<int>(std::min(last + 1 - midnight, kDay))) -
             times.CountBefore(static_cast<int>(std::max<int64_t>(first - midnight, 0)));
  }
  return count;
}

// Both ends are included.
struct Span {
  int64_t first;
  int64_t last;
};

// The period less the passes of a fold in which nothing fires.
Span FiringSpan(const Rules& rules, const Period& period) {
  return {period.begin - (rules.fold == Fold::kFirst ? std::min(period.jump_at_begin, 0) : 0),
          period.end - 1 + (rules.fold == Fold::kSecond ? std::min(period.jump_at_end, 0) : 0)};
}

// Whether the period's first instant stands in for times in the gap before it.
[[gnu::noinline]] bool MakesUpForGap(const Rules& rules, const Period& period) {
  if (period.jump_at_begin <= 0 || rules.gap == Gap::kSkip) return false;
  const int64_t gap_end = period.begin + period.offset;
  return rules.FirstLocalIn(gap_end - period.jump_at_begin, gap_end) != kNever;
}

[[gnu::flatten]] int64_t SeekForward(const Rules& rules, int64_t instant) {
  int64_t local = kNever;
  while (instant <= kLastInstant) {
    const Period period = rules.zone->At(instant);
    if (instant == period.begin && MakesUpForGap(rules, period)) return instant;
    const Span span = FiringSpan(rules, period);
    const int64_t from = std::max(instant, span.first) + period.offset;
    if (local < from) local = rules.SeekLocal(from, 1);
    if (local == kNever) return kNever;
    if (local - period.offset <= span.last) return local - period.offset;
    // The match holds for later periods too, unless a fold brings back times before `from`.
    if (period.end + period.offset + period.jump_at_end < from) local = kNever;
    instant = local == kNever ? period.end : std::max(period.end, local - 2 * kDay);
  }
  return kNever;
}

int64_t SeekBackward(const Rules& rules, int64_t instant) {
  while (instant >= kFirstInstant) {
    const Period period = rules.zone->At(instant);
    const Span span = FiringSpan(rules, period);
    const int64_t local = rules.SeekLocal(std::min(instant, span.last) + period.offset, -1);
    if (local == kNever) return kNever;
    if (local - period.offset >= span.first) return local - period.offset;
    if (MakesUpForGap(rules, period)) return period.begin;
    instant = period.begin - 1;
  }
  return kNever;
}

}  // namespace

int64_t Rules::SeekLocal(int64_t local, int step) const {
  const int64_t today = DayOf(local);
  const int time = pattern.times.Seek(static_cast<int>(local - today * kDay), step);
  const int64_t day = SeekDay(*this, time < 0 ? today + step : today, step);
  if (day == kNever) return kNever;
  return day * kDay + (day == today ? time : pattern.times.FirstOfDay(step));
}

int64_t Rules::FirstLocalIn(int64_t first, int64_t end) const {
  const int64_t local = SeekLocal(first, 1);
  return local < end ? local : kNever;
}

int64_t SeekInPattern(const Rules& rules, int64_t instant, int step) {
  return step > 0 ? SeekForward(rules, instant) : SeekBackward(rules, instant);
}

int64_t CountInPattern(const Rules& rules, int64_t first, int64_t last) {
  int64_t count = 0;
  while (first <= last) {
    const Period period = rules.zone->At(first);
    if (first == period.begin && MakesUpForGap(rules, period)) {
      ++count;
      ++first;
    }
    const Span span = FiringSpan(rules, period);
    const Span part = {std::max(first, span.first), std::min(last, span.last)};
    if (part.first <= part.last) {
      count += CountLocal(rules, part.first + period.offset, part.last + period.offset);
    }
    first = period.end;
  }
  return count;
}

}  // namespace cronwright::schedule
