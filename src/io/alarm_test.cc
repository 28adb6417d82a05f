#include "io/alarm.h"

#include <optional>
#include <string>

#include <gtest/gtest.h>

#include "io/event_loop.h"

namespace cronwright::io {
namespace {

using namespace std::chrono_literals;

Task<Status> Pass(Duration time) {
  Cancellation never;
  co_return co_await Sleep(time, never);
}

Task<Status> RingSeveral(std::string& rung) {
  Alarm never([&] { rung += "n"; });
  Alarm late([&] { rung += "l"; });
  Alarm cleared([&] { rung += "c"; });
  std::optional<Alarm> gone(std::in_place, [&] { rung += "g"; });
  std::optional<Alarm> early;
  early.emplace([&] {
    early.reset();
    rung += "e";
  });
  never.Set(SteadyClock::duration::max());
  cleared.Set(1ms);
  gone->Set(1ms);
  early->Set(SteadyClock::duration::min());
  late.Set(2ms);
  late.Set(1h);
  cleared.Clear();
  gone.reset();
  co_return co_await Pass(absl::Milliseconds(3));
}

TEST(Alarm, ThoseThatAreStillSetRingOnceInTheirOrder) {
  std::string rung;
  ASSERT_EQ(EventLoop().Wait(RingSeveral(rung)), OkStatus());
  EXPECT_EQ(rung, "el");
}

Task<Status> YieldBesideEndlessAlarm(int& rings) {
  std::optional<Alarm> alarm;
  alarm.emplace([&] {
    ++rings;
    alarm->Set(0ms);
  });
  alarm->Set(0ms);
  while (rings < 3) co_await Yield();
  co_return OkStatus();
}

TEST(Alarm, OneThatSetsItselfAgainLetsOthersRun) {
  int rings = 0;
  ASSERT_EQ(EventLoop().Wait(YieldBesideEndlessAlarm(rings)), OkStatus());
  EXPECT_GE(rings, 3);
}

Task<Status> SleepPastDeadline() {
  Cancellation outer;
  Deadline deadline(&outer, absl::Hours(1), absl::Hours(1) - absl::Milliseconds(1));
  ChildCancellation inner(&deadline);
  co_return co_await Sleep(absl::InfiniteDuration(), inner);
}

TEST(Deadline, EndsASleepBelowItAndNamesItsWholeLimit) {
  EXPECT_EQ(EventLoop().Wait(SleepPastDeadline()),
            absl::DeadlineExceededError("timed out after 1h"));
}

}  // namespace
}  // namespace cronwright::io
