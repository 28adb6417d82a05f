// Next, Previous and Count against a reference that shares no code with them: it makes up each
// expression together with its meaning, and then asks of every minute whether it is a tick.

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <random>
#include <set>

#include <gtest/gtest.h>

#include "base/zone.h"
#include "schedule/testing.h"

namespace cronwright::schedule {
namespace {

using absl::CivilDay;
using absl::CivilMonth;
using absl::CivilSecond;
using DayTest = std::function<bool(CivilDay)>;

int WeekdayNumber(CivilDay day) { return static_cast<int>((day - CivilDay(1899, 12, 31)) % 7); }
int LastOfMonth(CivilDay day) { return (CivilDay(CivilMonth(day) + 1) - 1).day(); }

bool IsNearestWeekday(CivilDay day, int target) {
  if (target > LastOfMonth(day)) return false;
  for (int distance : {0, -1, 1, -2, 2}) {
    const CivilDay candidate(day.year(), day.month(), target + distance);
    if (candidate.month() == day.month() && WeekdayNumber(candidate) % 6 != 0) {
      return candidate == day;
    }
  }
  return false;
}

struct Values {
  std::string text;
  std::set<int> members;
};

struct DayField {
  std::string text;
  DayTest matches;
};

// A random schedule that is likely to fire near a given time, and its meaning.
class Reference {
 public:
  Reference(std::mt19937& random, const std::string& zone_name, CivilSecond near)
      : random_(random), zone_(LoadZone(zone_name).value()), near_(near) {
    spec_.timezone = zone_name;
    if (OneIn(8)) {
      interval_ = 60 * Pick(60, 3000);
      spec_.expression = fmt::format("@every {}s", interval_);
    } else {
      MakePattern();
    }
    if (OneIn(3) && near.year() < kCalendarEnd.year()) MakeCalendar();
  }

  const Spec& spec() const { return spec_; }
  int Pick(int low, int high) { return low + static_cast<int>(random_() % (high - low + 1)); }

  // The ticks from `first` to `last`, which are whole minutes, as is every offset in between.
  std::vector<int64_t> Ticks(int64_t first, int64_t last) const {
    const std::set<int64_t> ticks = interval_ ? GridTicks(first, last) : PatternTicks(first, last);
    return {ticks.lower_bound(first), ticks.upper_bound(last)};
  }

 private:
  bool OneIn(int chances) { return Pick(1, chances) == 1; }

  Values MakeValues(int low, int high, int near) {
    const int size = high - low + 1;
    const auto wrap = [&](int value) { return low + (value - low + size) % size; };
    int first = wrap(near + Pick(-1, 1));
    int count = 1;
    const int step = OneIn(2) ? 1 : Pick(2, size / 2);
    std::string text = std::to_string(first);
    switch (Pick(0, 4)) {
      case 0:
        first = low;
        count = size;
        text = step == 1 ? "*" : fmt::format("*/{}", step);
        break;
      case 1:
        count = high - first + 1;
        text += fmt::format("/{}", step);
        break;
      case 2:
        count = Pick(1, size);
        text += fmt::format("-{}/{}", wrap(first + count - 1), step);
        break;
      default:
        break;
    }
    Values values = {text};
    for (int i = 0; i < count; i += step) values.members.insert(wrap(first + i));
    if (text != "*" && OneIn(4)) {
      const int extra = Pick(low, high);
      values.text += fmt::format(",{}", extra);
      values.members.insert(extra);
    }
    return values;
  }

  DayField MakeMonthDays() {
    const int day = Pick(std::max(near_.day() - 1, 1), std::min(near_.day() + 1, 31));
    const int back = std::max(LastOfMonth(CivilDay(near_)) - day, 0);
    if (OneIn(2)) return {"*", [](CivilDay) { return true; }};
    if (OneIn(4))
      return {fmt::format("{}W", day), [=](CivilDay d) { return IsNearestWeekday(d, day); }};
    if (OneIn(8)) return {"LW", [](CivilDay d) { return IsNearestWeekday(d, LastOfMonth(d)); }};
    if (OneIn(4)) {
      return {fmt::format("L-{}", back),
              [=](CivilDay d) { return d.day() + back == LastOfMonth(d); }};
    }
    const Values values = MakeValues(1, 31, day);
    return {values.text, [=](CivilDay d) { return values.members.contains(d.day()); }};
  }

  DayField MakeWeekdays() {
    const int weekday = WeekdayNumber(CivilDay(near_));
    const int week = (near_.day() + 6) / 7;
    if (OneIn(2)) return {"*", [](CivilDay) { return true; }};
    if (OneIn(4)) {
      return {fmt::format("{}#{}", weekday, week),
              [=](CivilDay d) { return WeekdayNumber(d) == weekday && (d.day() + 6) / 7 == week; }};
    }
    if (OneIn(4)) {
      return {fmt::format("{}L", weekday), [=](CivilDay d) {
                return WeekdayNumber(d) == weekday && (d + 7).month() != d.month();
              }};
    }
    const Values values = MakeValues(0, 6, weekday);
    return {values.text, [=](CivilDay d) { return values.members.contains(WeekdayNumber(d)); }};
  }

  void MakePattern() {
    seconds_ = OneIn(4) ? MakeValues(0, 59, Pick(0, 59)) : Values{"0", {0}};
    if (seconds_.members.size() > 6) seconds_ = {"59,0", {0, 59}};
    minutes_ = MakeValues(0, 59, OneIn(2) ? near_.minute() : Pick(0, 59));
    hours_ = MakeValues(0, 23, near_.hour());
    const Values months = OneIn(4) ? MakeValues(1, 12, near_.month()) : Values{"*"};
    const DayField by_date = MakeMonthDays();
    const DayField by_weekday = MakeWeekdays();
    spec_.expression = Join(
        {seconds_.text, minutes_.text, hours_.text, by_date.text, months.text, by_weekday.text},
        " ");
    bool both = by_date.text == "*" || by_weekday.text == "*";
    if (OneIn(4)) {
      spec_.dialect = Dialect::kVixie;
      both = by_date.text[0] == '*' || by_weekday.text[0] == '*';
    }
    matches_ = [=](CivilDay day) {
      if (months.text != "*" && !months.members.contains(day.month())) return false;
      return both ? by_date.matches(day) && by_weekday.matches(day)
                  : by_date.matches(day) || by_weekday.matches(day);
    };
    if (OneIn(4)) spec_.gap = static_cast<Gap>(Pick(0, 1));
    if (OneIn(3)) spec_.fold = static_cast<Fold>(Pick(0, 2));
    const bool real_clock = minutes_.text[0] == '*' || hours_.members.size() == 24;
    gap_ = spec_.gap.value_or(real_clock ? Gap::kSkip : Gap::kRun);
    fold_ = spec_.fold.value_or(real_clock ? Fold::kBoth : Fold::kFirst);
  }

  void MakeCalendar() {
    CalendarSpec calendar = {"random"};
    const auto weekday = static_cast<absl::Weekday>(Pick(0, 6));
    calendar.closed_weekdays = {weekday};
    for (int i = -30; i <= 30; ++i) {
      const CivilDay day = CivilDay(near_) + i;
      const bool holiday = std::abs(i) < 6 && OneIn(3);
      if (holiday) calendar.closed_dates.push_back({day, day});
      if (holiday || absl::GetWeekday(day) == weekday) closed_.insert(day);
    }
    spec_.calendar = Calendar::Build(calendar).value();
    spec_.on_closed = static_cast<OnClosed>(Pick(0, 2));
  }

  std::optional<CivilDay> Moved(CivilDay day) const {
    while (closed_.contains(day)) {
      if (spec_.on_closed == OnClosed::kSkip) return std::nullopt;
      day += spec_.on_closed == OnClosed::kNext ? 1 : -1;
    }
    return day;
  }

  std::set<int64_t> GridTicks(int64_t first, int64_t last) const {
    constexpr int64_t kMargin = 15 * 86400;
    std::set<int64_t> ticks;
    for (int64_t at = (first - kMargin) / interval_ * interval_; at < last + kMargin;
         at += interval_) {
      const CivilSecond local = zone_.At(absl::FromUnixSeconds(at)).cs;
      const std::optional<CivilDay> day = Moved(CivilDay(local));
      if (!day) continue;
      const CivilSecond moved = local + (*day - CivilDay(local)) * 86400;
      ticks.insert(moved == local ? at : absl::ToUnixSeconds(absl::FromCivil(moved, zone_)));
    }
    return ticks;
  }

  std::set<int64_t> PatternTicks(int64_t first, int64_t last) const {
    std::set<CivilDay> days;
    for (int i = -20; i <= 20; ++i) {
      const std::optional<CivilDay> day = Moved(CivilDay(near_) + i);
      if (day && matches_(CivilDay(near_) + i)) days.insert(*day);
    }
    const auto is_wanted = [&](absl::CivilMinute local) {
      return hours_.members.contains(local.hour()) && minutes_.members.contains(local.minute()) &&
             days.contains(CivilDay(local));
    };
    std::set<int64_t> ticks;
    absl::CivilMinute before = absl::ToCivilMinute(absl::FromUnixSeconds(first - 60), zone_);
    for (int64_t at = first; at <= last; at += 60) {
      const Time time = absl::FromUnixSeconds(at);
      const absl::CivilMinute local = absl::ToCivilMinute(time, zone_);
      for (absl::CivilMinute lost = before + 1; lost < local; ++lost) {
        if (gap_ == Gap::kRun && is_wanted(lost)) ticks.insert(at);
      }
      before = local;
      if (!is_wanted(local)) continue;
      const auto passes = zone_.At(local);
      if (fold_ != Fold::kBoth && time != (fold_ == Fold::kFirst ? passes.pre : passes.post))
        continue;
      for (int second : seconds_.members) ticks.insert(at + second);
    }
    return ticks;
  }

  std::mt19937& random_;
  const absl::TimeZone zone_;
  const CivilSecond near_;
  Spec spec_;
  int64_t interval_ = 0;
  Values seconds_, minutes_, hours_;
  DayTest matches_;
  Gap gap_ = Gap::kRun;
  Fold fold_ = Fold::kFirst;
  std::set<CivilDay> closed_;
};

// Returns how many ticks were compared.
size_t CompareAround(std::mt19937& random, const std::string& zone, int64_t middle,
                     CivilSecond near) {
  constexpr int kReach = 30 * 3600;
  Reference reference(random, zone, near);
  const int64_t first = middle - kReach;
  const int64_t last = middle + kReach;
  const std::vector<int64_t> ticks = reference.Ticks(first, last);
  const StatusOr<Timetable> timetable = Timetable::Compile(reference.spec());
  if (!timetable.ok()) {
    EXPECT_NE(MessageOf(timetable.status()).find("never fires"), std::string::npos)
        << timetable.status();
    return 0;
  }
  const auto at = absl::FromUnixSeconds;
  SCOPED_TRACE(timetable->Encode() + " around " + WriteInstant(at(middle)));
  for (int i = 0; i < 40; ++i) {
    int64_t probe = middle + (i < 3 ? i - 1 : reference.Pick(-kReach, kReach) / (i % 2 ? 1 : 12));
    if (i >= 30 && !ticks.empty()) probe = ticks[reference.Pick(0, ticks.size() - 1)];
    const auto later = std::ranges::upper_bound(ticks, probe);
    const auto same = std::ranges::lower_bound(ticks, probe);
    // An answer outside the window only has to be outside it.
    EXPECT_EQ(std::min(timetable->Next(at(probe)).value_or(at(last + 1)), at(last + 1)),
              at(later == ticks.end() ? last + 1 : *later))
        << "after " << at(probe);
    EXPECT_EQ(std::max(timetable->Previous(at(probe)).value_or(at(first - 1)), at(first - 1)),
              at(same == ticks.begin() ? first - 1 : same[-1]))
        << "before " << at(probe);
    EXPECT_EQ(timetable->Count(at(first - 1), at(probe)), later - ticks.begin()) << at(probe);
    EXPECT_EQ(timetable->Count(at(probe), at(last)), ticks.end() - later) << at(probe);
  }
  // From far away, a search passes over whole periods. It must still miss nothing.
  if (!ticks.empty()) {
    const Time before = timetable->Previous(at(ticks.front())).value_or(absl::InfinitePast());
    const Time after = timetable->Next(at(ticks.back())).value_or(absl::InfiniteFuture());
    EXPECT_EQ(timetable->Next(before), at(ticks.front()));
    EXPECT_EQ(timetable->Previous(after), at(ticks.back()));
  }
  return ticks.size();
}

std::vector<std::string> AllZones() {
  const char* folder = std::getenv("TZDIR");
  std::ifstream source(std::string(folder ? folder : "/usr/share/zoneinfo") + "/tzdata.zi");
  std::vector<std::string> zones;
  for (std::string line; std::getline(source, line);) {
    if (line.starts_with("Z ")) zones.emplace_back(Split(line, ' ')[1]);
  }
  return zones;
}

// From 1973 on, every offset is a whole number of minutes.
std::vector<absl::TimeZone::CivilTransition> TransitionsOf(absl::TimeZone zone) {
  std::vector<absl::TimeZone::CivilTransition> all;
  absl::TimeZone::CivilTransition next;
  for (Time time = Utc("1973-01-01"); zone.NextTransition(time, &next) && next.to.year() < 2045;) {
    time = zone.At(next.to).trans;
    if (next.from.second() == 0 && next.to.second() == 0) all.push_back(next);
  }
  return all;
}

// `--gtest_random_seed=N` tries other schedules and transitions.
TEST(Property, AgreesWithBruteForceInEveryZone) {
  std::mt19937 random(GTEST_FLAG_GET(random_seed));
  const std::vector<std::string> zones = AllZones();
  ASSERT_GT(zones.size(), 300);
  size_t compared = 0;
  for (const std::string& name : zones) {
    const absl::TimeZone zone = LoadZone(name).value();
    auto transitions = TransitionsOf(zone);
    if (transitions.empty()) transitions = {{CivilSecond(2028, 2, 29), CivilSecond(2028, 2, 29)}};
    // One of each size of jump, so that the rare ones are never left out.
    std::ranges::shuffle(transitions, random);
    std::set<int64_t> jumps;
    for (size_t i = 0; i < transitions.size(); ++i) {
      auto [from, to] = transitions[i];
      if (!jumps.insert(to - from).second && i >= 6) continue;
      // Far ahead, a zone's yearly rule repeats.
      const int64_t ahead = to.year() > 2037 && i % 2 ? int64_t{146'097} * 86400 * 3 : 0;
      const int64_t middle = absl::ToUnixSeconds(zone.At(to).trans) + ahead;
      for (int round = 0; round < 2; ++round) {
        compared += CompareAround(random, name, middle, std::min(from, to) + ahead);
        if (HasFailure()) return;
      }
    }
  }
  EXPECT_GT(compared, 100'000);
}

}  // namespace
}  // namespace cronwright::schedule
