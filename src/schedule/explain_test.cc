#include "schedule/explain.h"

#include <gtest/gtest.h>

#include "schedule/testing.h"

namespace cronwright::schedule {
namespace {

constexpr char kBerlin[] = "Europe/Berlin";

Spec WithOffice(const char* expression, OnClosed on_closed, const char* date = "2027-05-31") {
  return {.expression = expression, .calendar = Office({date}), .on_closed = on_closed};
}

TEST(Describe, SaysItInPlainEnglish) {
  const std::pair<const char*, std::string> kCases[] = {
      {"* * * * * *", "Every second"},
      {"*/15 * * * * *", "Every 15 seconds"},
      {"30 * * * * *", "Every minute at second 30"},
      {"* */30 * * * *", "Every second during minutes 0 and 30 of the hour"},
      {"* * * * *", "Every minute"},
      {"*/5 * * * *", "Every 5 minutes"},
      {"*/7 * * * *", "Every 7 minutes from minute 0 to 56 of the hour"},
      {"5,20,35,50 * * * *", "At minutes 5, 20, 35 and 50 of the hour"},
      {"@hourly", "Every hour"},
      {"30 */2 * * *", "Every 2 hours at 30 minutes past"},
      {"0 1-23/2 * * *", "Every 2 hours from 01:00 to 23:00"},
      {"0 20-6 * * *", "Every hour from 20:00 to 06:00"},
      {"* 12 * * *", "Every minute from 12:00 to 12:59"},
      {"*/10 9-17 * * MON-FRI", "Every 10 minutes from 09:00 to 17:50, Monday to Friday"},
      {"*/30 8-11,14-17 * * *", "Every 30 minutes from 08:00 to 11:30 and from 14:00 to 17:30"},
      {"@daily", "At 00:00, every day"},
      {"15 0 6,18 * * *", "At 06:00:15 and 18:00:15, every day"},
      {"@weekly", "At 00:00, on Sunday"},
      {"0 9 * * 0,6", "At 09:00, on Saturday and Sunday"},
      {"0 9 * * FRI-MON", "At 09:00, Friday to Monday"},
      {"0 9 * 6-8 1,3", "At 09:00, on Monday and Wednesday in June to August"},
      {"0 9 * 12 *", "At 09:00, every day in December"},
      {"0 12 1,15 * *", "At 12:00, on the 1st and 15th of the month"},
      {"0 0 */2 * *", "At 00:00, on every 2nd day from the 1st to the 31st of the month"},
      {"0 0 1 */3 *", "At 00:00, on the 1st of January, April, July and October"},
      {"@yearly", "At 00:00, on 1 January"},
      {"0 17 L * *", "At 17:00, on the last day of the month"},
      {"0 17 L-3 * *", "At 17:00, on the 4th-to-last day of the month"},
      {"0 17 LW * *", "At 17:00, on the last weekday of the month"},
      {"0 17 15W * *", "At 17:00, on the weekday nearest the 15th of the month"},
      {"0 9 * * 1#1,1#3", "At 09:00, on the first and third Monday of the month"},
      {"0 9 * 11 5L", "At 09:00, on the last Friday of November"},
      {"0 9 13 * 5", "At 09:00, on the 13th of the month and also on Friday"},
      {"@every 90s", "Every 90 seconds"},
      {"@every 1h30m", "Every 90 minutes"},
      {"@every 14d", "Every 14 days"},
  };
  for (const auto& [expression, words] : kCases) {
    EXPECT_EQ(Describe(Compiled({expression})), words + ", UTC");
  }
}

TEST(Describe, CoversTheOtherSettings) {
  EXPECT_EQ(Describe(Compiled({"0 9 * * 1-5", {}, kBerlin})),
            "At 09:00, Monday to Friday, Europe/Berlin");
  EXPECT_EQ(Describe(Compiled({"0 9 1-7 * */7", Dialect::kVixie})),
            "At 09:00, on the 1st to 7th of the month but only on Sunday, UTC");
  Spec spec = WithOffice("0 17 L * *", OnClosed::kPrevious);
  spec.end_at = Utc("2028-01-01");
  EXPECT_EQ(Describe(Compiled(spec)),
            "At 17:00, on the last day of the month, or the business day before when calendar uk "
            "is closed, UTC, until 2028-01-01 00:00 UTC");
}

std::string WarningsOf(const Spec& spec) {
  std::vector<std::string> lines;
  for (const auto& [message, hint] : Warnings(Compiled(spec), Utc("2027-01-02"))) {
    lines.push_back(fmt::format("{}; {}", message, hint));
  }
  return Join(lines, "\n");
}

TEST(Warnings, LeaveOrdinarySchedulesAlone) {
  for (const char* expression :
       {"* * * * *", "* * * * * *", "*/5 * * * *", "* 9-17 * * 1-5", "0-59 12 * * *", "@hourly",
        "@daily", "0 */6 * * *", "0 0 1 */3 *", "59 23 31 12 *", "0 0 29 2 *", "0 0 25-31 * *",
        "0 17 L * *", "0 9 ? * MON", "H/15 * * * *", "@every 7m"}) {
    EXPECT_EQ(WarningsOf({expression, {}, kBerlin}), "") << expression;
  }
  EXPECT_EQ(WarningsOf({"30 2 * * *"}), "");
  EXPECT_EQ(WarningsOf({"30 2 * * *", {}, kBerlin, Gap::kRun, Fold::kFirst}), "");
  EXPECT_EQ(WarningsOf(WithOffice("@daily", OnClosed::kSkip)), "");
}

TEST(Warnings, SayWhatWillHappenAndTheFix) {
  const std::pair<Spec, const char*> kCases[] = {
      {{"* 12 * * *"},
       "the * in the minute field means every minute, so this fires 60 times a day; write 0 there "
       "to fire once, or 0-59 if you mean every minute"},
      {{"* 0 9 * * *"},
       "the * in the second field means every second, so this fires 60 times a day; write 0 there "
       "to fire once, or 0-59 if you mean every second"},
      {{"*/7 * * * *"},
       "the minute step is uneven: it starts again each hour, so ticks are not always 7 minutes "
       "apart; for even gaps, write \"@every 7m\""},
      {{"0 0 */2 * *"},
       "the day of month step is uneven: it starts again each month, so ticks are not always 2 "
       "days apart; for even gaps, write \"@every 2d\""},
      {{"0 0 31 * *"},
       "day 31 is passed over in February, April, June, September and November; for the last day "
       "of every month, write L"},
      {{"0 0 29 * *"},
       "day 29 is passed over in February, except in leap years; for the last day of every month, "
       "write L"},
      {{"0 0 1-7 * MON"},
       "both day fields are set, so it fires on days that match either the day of month or the "
       "weekday; set one of them to *; for the first Monday of the month, write MON#1"},
      {{"30 2 * * *", {}, kBerlin},
       "a clock change skips a time: 02:30 does not exist on 28 March 2027 (the clocks go from "
       "02:00 to 03:00); it fires at 03:00 instead; choose another time, or confirm this with dst: "
       "{gap: run}"},
      {{"30 1 * * *", {}, "America/New_York"},
       "a clock change repeats a time: 01:30 occurs twice on 7 November 2027 (the clocks go back "
       "from 02:00 to 01:00); it fires only the first time; choose another time, or confirm this "
       "with dst: {fold: first}"},
      {WithOffice("@daily", OnClosed::kSkip, "2027-01-20"),
       "calendar uk is about to run out: its last closed date is 20 January 2027; add the coming "
       "dates; until then, later holidays count as open days"},
      {{.expression = "@daily", .end_at = Utc("2026-01-01")},
       "no tick is left before endAt (2026-01-01 00:00 UTC); move endAt, or remove the schedule"},
  };
  for (const auto& [spec, warning] : kCases) EXPECT_EQ(WarningsOf(spec), warning);
}

struct Sentence {
  Spec spec;
  const char* instant;
  const char* text;
};

TEST(NoteFor, MarksAffectedTicksOnly) {
  const Sentence kCases[] = {
      {{"30 2 * * *", {}, kBerlin},
       "2027-03-28 01:00",
       "02:30 does not exist on 28 March 2027 (the clocks go from 02:00 to 03:00); it fires at "
       "03:00 instead"},
      {{"30 2 * * *", {}, kBerlin}, "2027-03-29 00:30", ""},
      {{"30 * * * *", {}, kBerlin},
       "2027-03-28 01:30",
       "02:30 does not exist on 28 March 2027 (the clocks go from 02:00 to 03:00); it is skipped"},
      {{"30 * * * *", {}, kBerlin},
       "2027-10-31 01:30",
       "02:30 occurs twice on 31 October 2027 (the clocks go back from 03:00 to 02:00); this is "
       "the second time"},
      {WithOffice("0 17 L * *", OnClosed::kPrevious), "2027-05-28 17:00",
       "31 May 2027 is closed in calendar uk; moved to 28 May 2027"},
      {WithOffice("0 17 L * *", OnClosed::kPrevious), "2027-04-30 17:00", ""},
      {WithOffice("0 9 * * 1-5", OnClosed::kSkip), "2027-06-01 09:00",
       "31 May 2027 is closed in calendar uk; skipped"},
      {WithOffice("0 9 * * 1-5", OnClosed::kSkip), "2027-06-07 09:00", ""},
      {WithOffice("@every 24h", OnClosed::kNext), "2027-06-07 00:00",
       "5 June 2027 and 6 June 2027 are closed in calendar uk; moved to 7 June 2027"},
  };
  for (const auto& [spec, tick, note] : kCases) EXPECT_EQ(NoteFor(Compiled(spec), Utc(tick)), note);
}

TEST(WhyNotDue, GivesTheReason) {
  const Sentence kCases[] = {
      {{"0 9 * * *"}, "2027-05-31 09:00", ""},
      {{"0 9 * * *"},
       "2027-05-31 09:01",
       "2027-05-31 09:01 UTC does not match the schedule (At 09:00, every day, UTC)"},
      {WithOffice("0 17 L * *", OnClosed::kPrevious), "2027-05-31 17:00",
       "31 May 2027 is closed in calendar uk; moved to 28 May 2027"},
      {{"30 2 * * *", {}, kBerlin},
       "2027-10-31 01:30",
       "02:30 occurs twice on 31 October 2027 (the clocks go back from 03:00 to 02:00); it fires "
       "only the first time"},
      {{.expression = "@daily", .start_at = Utc("2028-01-01")},
       "2027-05-31",
       "2027-05-31 00:00 UTC is before startAt (2028-01-01 00:00 UTC)"},
      {{.expression = "@daily", .end_at = Utc("2027-01-01")},
       "2027-05-31",
       "2027-05-31 00:00 UTC is after endAt (2027-01-01 00:00 UTC)"},
  };
  for (const auto& [spec, instant, why] : kCases)
    EXPECT_EQ(WhyNotDue(Compiled(spec), Utc(instant)), why);
  const Timetable nightly = Compiled({"30 2 * * *", {}, kBerlin});
  EXPECT_EQ(WhyNotDue(nightly, absl::CivilSecond(2027, 3, 28, 2, 30)),
            "02:30 does not exist on 28 March 2027 (the clocks go from 02:00 to 03:00); it fires "
            "at 03:00 instead");
  EXPECT_EQ(WhyNotDue(nightly, absl::CivilSecond(2027, 10, 31, 2, 30)), "");
}

}  // namespace
}  // namespace cronwright::schedule
