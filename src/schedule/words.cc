#include "schedule/words.h"

#include <algorithm>

#include "base/text.h"
#include "schedule/civil.h"

namespace cronwright::schedule {

std::string ClockInWords(int64_t local) {
  const int64_t time = FloorMod(local, kDay);
  std::string text = fmt::format("{:02}:{:02}", time / kHour, time / kMinute % 60);
  return time % 60 == 0 ? text : fmt::format("{}:{:02}", text, time % 60);
}

std::string DateInWords(int64_t day) {
  const absl::CivilDay date = DateOf(day);
  return fmt::format("{} {} {}", date.day(), kMonthNames[date.month() - 1], date.year());
}

std::string Ordinal(int number) {
  constexpr const char* kEndings[] = {"th", "st", "nd", "rd"};
  return fmt::format("{}{}", number,
                     kEndings[number / 10 == 1 || number % 10 > 3 ? 0 : number % 10]);
}

std::vector<Run> RunsOf(Bits values, Unit unit, bool wrap) {
  std::vector<Run> runs;
  for (; values != 0; values &= values - 1) {
    const int value = Lowest(values);
    if (runs.empty() || runs.back().last != value - 1) runs.push_back({value, value, 0});
    runs.back().last = value;
    ++runs.back().size;
  }
  if (wrap && runs.size() > 1 && runs.back().last - runs.front().first == InfoOf(unit).size - 1) {
    runs.back().last = runs.front().last;
    runs.back().size += runs.front().size;
    runs.erase(runs.begin());
  }
  return runs;
}

std::vector<std::string> ItemsOf(Bits values, Unit unit,
                                 const std::function<std::string(int)>& name) {
  std::vector<std::string> items;
  for (const Run& run : RunsOf(values, unit, unit == kMonths || unit == kWeekdays)) {
    items.push_back(name(run.first));
    if (run.size == 2) items.push_back(name(run.last));
    if (run.size > 2) items.back() += " to " + name(run.last);
  }
  return items;
}

std::string MonthsInWords(Bits months) {
  const auto name = [](int month) { return std::string(kMonthNames[month - 1]); };
  return ListInWords(ItemsOf(months, kMonths, name), "and");
}

std::string ClockChangeInWords(int64_t local, const Period& period) {
  const bool gap = period.jump_at_begin > 0;
  const int64_t to = period.begin + period.offset;
  const std::string clock = ClockInWords(local);
  const std::string date = DateInWords(DayOf(local));
  if (period.jump_at_begin >= kDay) {
    return fmt::format("{} does not exist on {} (the zone leaves that day out)", clock, date);
  }
  return fmt::format("{} {} on {} (the clocks go {}from {} to {})", clock,
                     gap ? "does not exist" : "occurs twice", date, gap ? "" : "back ",
                     ClockInWords(to - period.jump_at_begin), ClockInWords(to));
}

int64_t FirstAffected(const Rules& rules, const Period& period) {
  if (rules.is_grid()) return kNever;
  const int64_t to = period.begin + period.offset;
  const int64_t from = to - period.jump_at_begin;
  return rules.FirstLocalIn(std::min(from, to), std::max(from, to));
}

std::string OutcomeInWords(const Rules& rules, const Period& period) {
  if (period.jump_at_begin < 0) {
    if (rules.fold == Fold::kBoth) return "it fires both times";
    return fmt::format("it fires only the {} time", NameOf(rules.fold));
  }
  if (rules.gap == Gap::kSkip) return "it is skipped";
  return fmt::format("it fires at {} instead", ClockInWords(period.begin + period.offset));
}

}  // namespace cronwright::schedule
