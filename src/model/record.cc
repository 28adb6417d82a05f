#include "model/record.h"

#include <array>

#include "base/invariant.h"
#include "base/text.h"

namespace cronwright {
namespace {

constexpr std::array<std::string_view, 7> kKindNames = {"tick",  "catch-up", "backfill", "manual",
                                                        "retry", "alert",    "webhook"};
constexpr std::array<std::string_view, 9> kStatusNames = {"queued",      "running",   "succeeded",
                                                          "failed",      "timed-out", "cancelled",
                                                          "interrupted", "skipped",   "missed"};

}  // namespace

std::string_view NameOf(RunKind kind) { return kKindNames.at(static_cast<size_t>(kind)); }
std::string_view NameOf(RunStatus status) { return kStatusNames.at(static_cast<size_t>(status)); }

StatusOr<RunStatus> ReadRunStatus(std::string_view name) {
  for (size_t i = 0; i < kStatusNames.size(); ++i) {
    if (EqualsIgnoreCase(name, kStatusNames[i])) return static_cast<RunStatus>(i);
  }
  return Invalid("unknown status \"{}\"; use {}", name,
                 ListInWords({kStatusNames.begin(), kStatusNames.end()}, "or"));
}

Record Record::NextAttempt() const {
  return {.flow_id = flow_id,
          .entry_id = entry_id,
          .source_id = source_id,
          // An alert stays one, so that its failure can never raise another.
          .kind = kind == RunKind::kAlert ? kind : RunKind::kRetry,
          .attempt = attempt + 1,
          .first_attempt = chain(),
          .scheduled_at = scheduled_at,
          .asked_at = asked_at,
          .initiator = initiator,
          .input = input,
          .following = following,
          .parallel = parallel,
          .makes_up_missed_tick = makes_up_missed_tick && status != RunStatus::kSucceeded,
          .added = added};
}

std::string_view Record::added_timetable() const {
  const size_t blank = added.str().find(' ');
  return blank == std::string::npos ? std::string_view()
                                    : std::string_view(added).substr(blank + 1);
}

void Record::MakeUpMissedTick() {
  makes_up_missed_tick = true;
  reason = "makes up for a missed tick";
}

void Record::Start(Time now, ReplicaId on_replica) {
  INVARIANT(status == RunStatus::kQueued && count == 1);
  INVARIANT(now >= scheduled_at);
  status = RunStatus::kRunning;
  started_at = now;
  replica = on_replica;
  reason.clear();
  waiting_for.clear();
}

void Record::Offer(ReplicaId to_replica) {
  INVARIANT(status == RunStatus::kQueued);
  replica = kOnOffer;
  offered_to = to_replica;
}

void Record::Withdraw() {
  INVARIANT(status == RunStatus::kQueued && replica == kOnOffer);
  replica = offered_to = 0;
}

void Record::End(RunStatus outcome, Time at, std::string why) {
  INVARIANT(status == RunStatus::kRunning);
  INVARIANT(!IsOpen(outcome) && !NeverRan(outcome));
  status = outcome;
  finished_at = at;
  reason = std::move(why);
  waiting_for.clear();
}

void Record::Close(RunStatus fate, std::string why) {
  INVARIANT(status == RunStatus::kQueued);
  INVARIANT(fate == RunStatus::kCancelled || NeverRan(fate));
  status = fate;
  replica = 0;
  waiting_for.clear();
  reason = std::move(why);
}

void Record::Lengthen(Time tick) {
  INVARIANT(status == RunStatus::kSkipped && tick > last_instant());
  ++count;
  last_scheduled_at = tick;
}

}  // namespace cronwright
