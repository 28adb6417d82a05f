#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/rare_text.h"
#include "base/status.h"
#include "base/time.h"
#include "model/run_ids.h"

namespace cronwright {

/// The store gives these out, from 1. Zero is none.
using FlowId = int64_t;
using SourceId = int64_t;
using EntryId = int64_t;
using ReplicaId = int64_t;

/// The ids of added schedules are above this, and those of all other entries and sources below.
inline constexpr int64_t kAddedIds = int64_t{1} << 40;

/// Who ticks run as, unless `runAs` says otherwise.
inline constexpr char kSystemUser[] = "cron";

/// How the reason begins of a tick that is skipped for a pause, which passes down to followers.
inline constexpr char kPausedReasonStart[] = "paused ";

/// On a queued record: it has its slot, and is for the replica in `offered_to` to start.
inline constexpr ReplicaId kOnOffer = -1;

/// The numbers of these two are stored.
enum class RunKind {
  kTick = 0,
  kCatchUp = 1,
  kBackfill = 2,
  kManual = 3,
  kRetry = 4,
  kAlert = 5,
  kWebhook = 6
};

enum class RunStatus {
  kQueued = 0,
  kRunning = 1,
  kSucceeded = 2,
  kFailed = 3,
  kTimedOut = 4,
  kCancelled = 5,
  kInterrupted = 6,
  kSkipped = 7,
  kMissed = 8,
};

std::string_view NameOf(RunKind kind);
std::string_view NameOf(RunStatus status);
StatusOr<RunStatus> ReadRunStatus(std::string_view name);

inline bool IsOpen(RunStatus status) { return status <= RunStatus::kRunning; }
inline bool NeverRan(RunStatus status) { return status >= RunStatus::kSkipped; }

/// A run's time in `wait` blocks, which does not count toward its being slow.
struct Waits {
  /// Of those that have ended.
  Duration total;
  bool is_waiting = false;

  bool operator==(const Waits&) const = default;
};

/// What tells whether a running record is slow.
struct RunClock {
  RunId id = 0;
  Time started_at;
  Waits waits;
};

/// One attempt at a tick or at a manual run, or a stretch of ticks that never ran.
struct Record {
  RunId id = 0;
  FlowId flow_id = 0;
  /// The schedule that it is a tick of; zero for a manual run or an alert.
  EntryId entry_id = 0;
  /// Whose payload, arguments and user it runs with. Zero if the flow has no source, or if the
  /// record is older than sources' identities and its own could not be told.
  SourceId source_id = 0;
  RunKind kind = RunKind::kTick;
  RunStatus status = RunStatus::kQueued;
  int attempt = 1;
  /// Which of the flow's `retry.attempts` this is. A backfill or a manual retry starts again at 1.
  int try_number = 1;
  /// The first attempt, on later ones of a run that is no tick.
  RunId first_attempt = 0;
  /// The attempt from whose progress it starts; zero to start at the beginning.
  RunId resumes = 0;
  int64_t count = 1;
  Time scheduled_at;
  /// Set if `count` is above 1.
  std::optional<Time> last_scheduled_at;
  /// Set where jitter or a retry's delay holds the start back.
  std::optional<Time> ready_at;
  /// When a person asked for it, or for the attempt that it follows from.
  std::optional<Time> asked_at;
  std::optional<Time> started_at;
  std::optional<Time> finished_at;
  ReplicaId replica = 0;
  /// Counts only while `replica` is kOnOffer.
  ReplicaId offered_to = 0;
  /// The version of the project that it ran on.
  int64_t version = 0;
  /// As that version has them, so that any server can tell how long it may outlive its own. Unset
  /// before it is placed, and if it is older than progress.
  std::optional<Duration> survive;
  Duration stop_grace;
  std::string reason;
  /// Empty for the system user.
  RareText initiator;
  /// A JSON object with `body` and `vars` to use in place of the source's; usually empty.
  RareText input;
  /// What holds an open record up, in words; empty for nothing.
  RareText waiting_for;
  /// See model/following.h.
  RareText following;
  /// For a backfill: how many of its flow's backfill runs may go on at once.
  int parallel = 1;
  /// If it succeeds, its flow has one missed tick less.
  bool makes_up_missed_tick = false;
  /// As Waits::total.
  Duration waited;
  /// For a tick of an added schedule: its name and, but for a timer, a blank and its timetable.
  /// With `input`, that is all that any attempt at the tick needs, whatever becomes of the
  /// schedule.
  RareText added;
  /// The status that the store holds, from which alone the store changes it; unset for a new one.
  std::optional<RunStatus> stored_status;

  bool is_added() const { return entry_id > kAddedIds; }
  bool is_timer() const { return is_added() && added_timetable().empty(); }
  /// Of a schedule in the flow's file, or one that it inherits. Chains follow only those.
  bool is_deployed_tick() const { return entry_id != 0 && !is_added(); }
  std::string_view added_name() const {
    return std::string_view(added).substr(0, added.str().find(' '));
  }
  std::string_view added_timetable() const;

  Time last_instant() const { return last_scheduled_at.value_or(scheduled_at); }

  /// With the entry and the instant, tells attempts at one thing from those at another.
  RunId chain() const { return entry_id != 0 || first_attempt != 0 ? first_attempt : id; }

  /// A queued record for the same tick and input.
  Record NextAttempt() const;
  void MakeUpMissedTick();

  // The transitions. A status changes in no other way; docs/architecture.md has the diagram.

  /// From queued to running.
  void Start(Time now, ReplicaId on_replica);
  /// Stays queued, for that replica to start.
  void Offer(ReplicaId to_replica);
  /// Stays queued, and is no longer on offer.
  void Withdraw();
  /// From running to how it ended.
  void End(RunStatus outcome, Time at, std::string why);
  /// From queued to cancelled, skipped or missed.
  void Close(RunStatus fate, std::string why);
  /// A skipped stretch takes in the next tick.
  void Lengthen(Time tick);
};

}  // namespace cronwright
