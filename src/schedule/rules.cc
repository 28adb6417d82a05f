#include "schedule/rules.h"

#include "schedule/civil.h"

namespace cronwright::schedule {

int64_t Rules::Count(int64_t first, int64_t last) const {
  if (first > last) return 0;
  return is_grid() ? CountInGrid(*this, first, last) : CountInPattern(*this, first, last);
}

bool Rules::IsClosed(int64_t day) const { return calendar && calendar->IsClosed(DateOf(day)); }

int64_t Rules::NearestOpen(int64_t day, int step) const {
  return calendar ? DayOf(calendar->NearestOpen(DateOf(day), step)) : day;
}

int Rules::move_step() const {
  if (!calendar || on_closed == OnClosed::kSkip) return 0;
  return on_closed == OnClosed::kNext ? 1 : -1;
}

Rules Rules::WithoutCalendar() const {
  Rules rules = *this;
  rules.calendar = nullptr;
  return rules;
}

}  // namespace cronwright::schedule
