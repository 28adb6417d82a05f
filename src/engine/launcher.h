#pragma once

#include <chrono>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engine/host.h"
#include "engine/launch_facts.h"
#include "engine/local_runs.h"
#include "engine/project_version.h"
#include "engine/stored_timetables.h"
#include "scheduler/scheduler.h"
#include "store/runs/orphans.h"
#include "store/schedules/timetable_reader.h"

namespace cronwright::engine {

inline constexpr char kDisownedReason[] = "its server was given up by the others";

/// Starts and stops one project's runs on this replica, and sees their ends into the store.
class Launcher {
 public:
  using Steady = std::chrono::steady_clock;

  /// The reports of its runs come back with `owner`. `version` outlives it.
  Launcher(const Host& host, std::string project, int owner, const ProjectVersion& version)
      : host_(host), project_(std::move(project)), owner_(owner), version_(version) {}

  /// For the runs that start from now on.
  void SetSecrets(std::shared_ptr<const Secrets> secrets) { secrets_ = std::move(secrets); }

  /// Adds to `facts` what the run, or those that the decisions start, will need.
  void Want(const Record& record, const Flow& flow, std::optional<Time> last_success_tick,
            LaunchFacts& facts);
  void Want(const scheduler::Decisions& decisions, LaunchFacts& facts);
  /// The part of that which a run's progress does not hold.
  void WantForTakeUp(const Record& record, LaunchFacts& facts);

  /// Requires that the decisions are committed. `started` is their time by the steady clock.
  Status CarryOut(const scheduler::Decisions& decisions, const LaunchFacts& facts,
                  Steady::time_point started);

  /// Claims and starts runs that the projects' leaders have offered to this replica.
  static Status TakeOffers(std::span<Launcher* const> launchers);

  static Status RefreshTimetables(std::span<Launcher* const> launchers);

  /// A run ends on the version that it began with.
  /// Returns null if it does not load here; such runs are left to another server, or to expire.
  StatusOr<ProjectPtr> LoadToTakeUp(int64_t version);
  /// The flow of such a version that the store now has under `name`, or null. They differ for a
  /// channel that has been renumbered since.
  const Flow* FlowIn(const Project& version, const std::string& name) const;
  /// For a record that has just become this replica's.
  Launch TakeUp(store::TakenUpRun run, ProjectPtr version, const LaunchFacts& facts);

  /// Hands the ends among the oldest reports to `scheduler`, whose next commit then holds those
  /// reports. What it does not know is written here, with notices.
  Status RecordEnds(scheduler::Scheduler& scheduler);
  /// For projects that have no scheduler here: writes the oldest reports of each, with notices.
  static Status RecordEnds(std::span<Launcher* const> launchers);

  /// The oldest reports are in the store: lets the runs that awaited that go on.
  void SettleReports();

  ReplicaId replica() const { return host_.self.id; }
  StoredTimetables& timetables() { return timetables_; }
  LocalRuns& runs() { return runs_; }
  const LocalRuns& runs() const { return runs_; }

  /// Records and starts an alert that no scheduler has decided on. In project_alerts.cc.
  Status StartUnscheduled(Record& alert, const Flow& flow);

 private:
  Launch Begin(const Record& record, const Flow* flow, const Entry* entry,
               std::optional<Time> last_success_tick, const LaunchFacts& facts,
               Steady::time_point started);
  Launch LaunchOf(const Record& record, ProjectPtr project, const Flow* flow, const Entry* entry,
                  const LaunchFacts& facts);
  Status Stop(const scheduler::Stop& stop);
  std::vector<Record> EndsUnknownTo(scheduler::Scheduler* scheduler);

  const Host host_;
  const std::string project_;
  const int owner_;
  const ProjectVersion& version_;
  std::shared_ptr<const Secrets> secrets_;
  int64_t unloadable_version_ = 0;
  StoredTimetables timetables_;
  store::TimetableReader added_timetables_{host_.store};
  /// MayReadLastSuccess, and the version that it is known for.
  std::pair<bool, int64_t> reads_last_success_ = {true, 0};
  LocalRuns runs_;
};

}  // namespace cronwright::engine
