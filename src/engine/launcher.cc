#include "engine/launcher.h"

#include <algorithm>
#include <array>
#include <map>

#include <absl/container/flat_hash_set.h>

#include "base/invariant.h"
#include "engine/launch_input.h"
#include "store/projects/flows.h"
#include "store/runs/logs.h"
#include "store/runs/runs.h"

namespace cronwright::engine {
namespace {

constexpr int64_t kOffersPerTake = 256;
// However much is on offer, ticks must get their turn.
constexpr int kTakesPerStep = 8;

Status WriteEnds(store::Store& store, const store::ReportWriter& reports,
                 std::span<const store::ProjectRecords> ends) {
  return store.Transaction([&] {
    RETURN_IF_ERROR(reports.Write(store));
    return store::EndRuns(store, ends);
  });
}

}  // namespace

void Launcher::WantForTakeUp(const Record& record, LaunchFacts& facts) {
  facts.WantInput(record);
  facts.WantTicks(record, added_timetables_);
}

void Launcher::Want(const Record& record, const Flow& flow, std::optional<Time> last_success_tick,
                    LaunchFacts& facts) {
  WantForTakeUp(record, facts);
  facts.WantProgress(record, flow);
  facts.WantOutputs(record);
  if (last_success_tick < record.scheduled_at && !record.is_added()) return;
  auto& [reads, version] = reads_last_success_;
  if (std::exchange(version, version_.version()) != version_.version())
    reads = MayReadLastSuccess(*version_.project());
  if (reads) facts.WantLastSuccess(record);
}

void Launcher::Want(const scheduler::Decisions& decisions, LaunchFacts& facts) {
  for (const scheduler::JobPtr& job : decisions.starts)
    Want(job->record, *job->flow->definition, job->flow->stored.health.last_success_tick, facts);
}

Status Launcher::CarryOut(const scheduler::Decisions& decisions, const LaunchFacts& facts,
                          Steady::time_point started) {
  // So that the first of a burst start while the others are being made.
  constexpr size_t kLaunchesAtOnce = 256;
  std::vector<Launch> launches;
  for (const scheduler::JobPtr& job : decisions.starts) {
    // Otherwise the store refused its claim.
    if (job->phase != scheduler::Job::Phase::kActive) continue;
    launches.push_back(Begin(job->record, job->flow->definition, job->entry,
                             job->flow->stored.health.last_success_tick, facts, started));
    if (launches.size() == kLaunchesAtOnce) host_.executor.Start(std::exchange(launches, {}));
  }
  if (!launches.empty()) host_.executor.Start(std::move(launches));
  for (const scheduler::Stop& stop : decisions.stops) RETURN_IF_ERROR(Stop(stop));
  return OkStatus();
}

Status Launcher::Stop(const scheduler::Stop& stop) {
  const RunId id = stop.job->record.id;
  if (!runs_.contains(id)) return store::Cancel(host_.store, project_, id, stop.reason).status();
  host_.executor.Stop(id, RunStatus::kCancelled, stop.reason);
  return OkStatus();
}

Status Launcher::RefreshTimetables(std::span<Launcher* const> launchers) {
  std::vector<std::string> stale;
  for (const Launcher* one : launchers) {
    if (one->timetables_.is_stale()) stale.push_back(one->project_);
  }
  ASSIGN_OR_RETURN(auto periods, store::ListOpenPeriods(launchers.front()->host_.store, stale));
  for (Launcher* one : launchers) {
    if (one->timetables_.is_stale()) one->timetables_.Set(periods[one->project_]);
  }
  return OkStatus();
}

Status Launcher::TakeOffers(std::span<Launcher* const> launchers) {
  RETURN_IF_ERROR(RefreshTimetables(launchers));
  const Host& host = launchers.front()->host_;
  std::map<std::string_view, Launcher*> by_project;
  std::vector<store::VersionName> versions;
  for (Launcher* one : launchers) {
    by_project[one->project_] = one;
    versions.push_back({one->project_, one->version_.version()});
  }
  for (int takes = 0; takes < kTakesPerStep; ++takes) {
    const Steady::time_point started = Steady::now();
    LaunchFacts facts;
    const auto read_facts = [&](std::span<const store::TakenRun> runs) {
      for (const store::TakenRun& run : runs) {
        Launcher& launcher = *by_project.at(run.project);
        launcher.Want(run.record, *launcher.version_.project()->FindFlow(run.flow),
                      run.last_success_tick, facts);
      }
      return facts.Read(host.store);
    };
    ASSIGN_OR_RETURN(
        const std::vector<store::TakenRun> taken,
        store::TakeOffers(host.store, versions, host.self.id, kOffersPerTake, read_facts));
    if (taken.empty()) return OkStatus();
    std::vector<Launch> launches;
    for (const store::TakenRun& run : taken) {
      Launcher& launcher = *by_project.at(run.project);
      const Flow* flow = launcher.version_.project()->FindFlow(run.flow);
      launches.push_back(launcher.Begin(run.record, flow,
                                        flow->EntryFor(run.entry, run.source_position),
                                        run.last_success_tick, facts, started));
    }
    host.executor.Start(std::move(launches));
    if (std::ssize(taken) < kOffersPerTake) return OkStatus();
  }
  host.store.WakeServers();
  return OkStatus();
}

Launch Launcher::Begin(const Record& record, const Flow* flow, const Entry* entry,
                       std::optional<Time> last_success_tick, const LaunchFacts& facts,
                       Steady::time_point started) {
  INVARIANT(record.version == version_.version());
  Launch launch = LaunchOf(record, version_.project(), flow, entry, facts);
  launch.last_success_tick = last_success_tick;
  launch.started = started;
  facts.Fill(record, host_.store.run_ids(), launch);
  return launch;
}

StatusOr<ProjectPtr> Launcher::LoadToTakeUp(int64_t version) {
  if (version == unloadable_version_) return nullptr;
  if (version == version_.version()) return version_.project();
  StatusOr<ProjectFiles> files = store::ReadFiles(host_.store, project_, version);
  if (!absl::IsNotFound(files.status())) RETURN_IF_ERROR(files.status());
  StatusOr<ProjectPtr> project = files.ok() ? host_.hooks.load(*std::move(files)) : files.status();
  if (project.ok()) return project;
  unloadable_version_ = version;
  host_.hooks.tell(fmt::format("{}: cannot go on with the runs of version {}:\n{}", project_,
                               version, MessageOf(project.status())));
  return nullptr;
}

const Flow* Launcher::FlowIn(const Project& version, const std::string& name) const {
  const ProjectPtr& current = version_.project();
  if (const Flow* channel = current && IsBuiltIn(name) ? current->FindFlow(name) : nullptr) {
    const auto same = std::ranges::find(version.flows, channel->fingerprint, &Flow::fingerprint);
    if (same != version.flows.end()) return &*same;
  }
  return version.FindFlow(name);
}

Launch Launcher::TakeUp(store::TakenUpRun run, ProjectPtr version, const LaunchFacts& facts) {
  const Flow* flow = FlowIn(*version, run.flow);
  const auto position = static_cast<size_t>(run.inheritance.progress.entry);
  const Entry* entry = position < flow->entries.size() ? &flow->entries[position] : nullptr;
  Launch launch = LaunchOf(run.record, std::move(version), flow, entry, facts);
  const Duration age = std::max(host_.store.Now() - *run.record.started_at, absl::ZeroDuration());
  launch.started = Steady::now() - absl::ToChronoNanoseconds(age);
  launch.inheritance = std::make_shared<Inheritance>(std::move(run.inheritance));
  return launch;
}

Launch Launcher::LaunchOf(const Record& record, ProjectPtr project, const Flow* flow,
                          const Entry* entry, const LaunchFacts& facts) {
  // No store, no start.
  INVARIANT(record.stored_status == RunStatus::kRunning && record.replica == host_.self.id);
  runs_.Add(record);
  return {.id = record.id,
          .project = std::move(project),
          .secrets = secrets_,
          .flow = flow,
          .entry = entry,
          .timetable = record.is_added() ? facts.AddedTimetableOf(record) : timetables_.Of(record),
          .added_name = std::string(record.added_name()),
          .kind = record.kind,
          .fire_at = record.scheduled_at,
          .initiator = record.initiator,
          .input = LaunchInputOf(host_.store, record, facts.inputs()),
          .owner = owner_};
}

void Launcher::SettleReports() {
  for (const Report& report : runs_.reports()) {
    if (report.is_disowned && !report.is_last()) {
      host_.executor.Stop(report.id, RunStatus::kInterrupted, kDisownedReason);
    } else if (report.awaits_commit) {
      host_.executor.Confirm(report.id, report.sequence);
    }
  }
  runs_.Settle();
}

// It hands `scheduler`, which may be null, the others.
std::vector<Record> Launcher::EndsUnknownTo(scheduler::Scheduler* scheduler) {
  std::vector<Record> ends;
  for (const Report& report : runs_.reports()) {
    if (!report.outcome || (scheduler && scheduler->Finish(report.id, *report.outcome))) continue;
    ends.push_back(runs_.EndOf(report, replica()));
  }
  return ends;
}

Status Launcher::RecordEnds(scheduler::Scheduler& scheduler) {
  std::vector<Record> ends = EndsUnknownTo(&scheduler);
  if (ends.empty()) return OkStatus();
  // The other reports wait for the ends of their runs, since a success drops a run's progress.
  absl::flat_hash_set<RunId> ended;
  for (const Record& record : ends) ended.insert(record.id);
  std::vector<Report> theirs;
  for (const Report& report : runs_.reports()) {
    if (ended.contains(report.id)) theirs.push_back(report);
  }
  store::ReportWriter reports;
  reports.Add(project_, replica(), theirs);
  return WriteEnds(host_.store, reports, std::array{store::ProjectRecords{project_, ends}});
}

Status Launcher::RecordEnds(std::span<Launcher* const> launchers) {
  std::vector<std::vector<Record>> ends;
  std::vector<store::ProjectRecords> groups;
  ends.reserve(launchers.size());
  store::ReportWriter reports;
  for (Launcher* one : launchers) {
    groups.push_back({one->project_, ends.emplace_back(one->EndsUnknownTo(nullptr))});
    reports.Add(one->project_, one->replica(), one->runs_.reports());
  }
  RETURN_IF_ERROR(WriteEnds(launchers.front()->host_.store, reports, groups));
  for (Launcher* one : launchers) one->SettleReports();
  return OkStatus();
}

}  // namespace cronwright::engine
