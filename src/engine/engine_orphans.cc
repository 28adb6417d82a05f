// What an engine does about running records that no server is running.

#include <algorithm>
#include <set>

#include "engine/engine.h"
#include "engine/takeover.h"
#include "store/runs/orphans.h"
#include "store/runs/runs.h"

namespace cronwright::engine {

// Makes this replica's runs agree with its records, after a time in which they may have parted.
Status Engine::ReconcileRuns() {
  const ReplicaId self = membership_.self().id;
  std::set<RunId> local;
  for (const ServedProject* project : projects_by_number_) {
    for (const RunId id : project->runs().ids()) local.insert(id);
  }
  ASSIGN_OR_RETURN(const auto records, store::ListRunning(store_, self));
  for (const auto& [id, has_progress] : records) {
    // It was claimed in a commit whose reply never came. One with progress has started before.
    if (local.erase(id) > 0 || has_progress) continue;
    RETURN_IF_ERROR(Tolerate(WriteRunId(id, store_.run_ids()), store::GiveBack(store_, id, self)));
  }
  for (const RunId id : local) executor_.Stop(id, RunStatus::kInterrupted, kDisownedReason);
  return OkStatus();
}

Status Engine::ReviewOrphans(const std::vector<store::StoredProject>& stored) {
  const bool is_one_machine = !store_.lease();
  if (!is_one_machine) RETURN_IF_ERROR(store::NoteExits(store_, hooks_.has_exited));
  ASSIGN_OR_RETURN(std::vector<Orphan> orphans, store::ListOrphans(store_));
  ASSIGN_OR_RETURN(const auto with_queues, store::UndeployedProjectsWithQueues(store_));
  std::set<std::string> unsettled(with_queues.begin(), with_queues.end());
  std::map<std::string, bool> has_exited_here;
  watches_orphans_ = false;
  std::erase_if(left_to_others_, [&](RunId id) {
    return !std::ranges::binary_search(orphans, id, {}, &Orphan::id);
  });
  const Time now = orphans_reviewed_at_ = store_.Now();
  for (Orphan& orphan : orphans) {
    if (!orphan.IsHeld(now)) {
      unsettled.insert(orphan.project);
      // Until it is seen closed, since an undeploy or a step of the clock may come between.
      watches_orphans_ |= membership_.self().Serves(orphan.project);
      continue;
    }
    watches_orphans_ = true;
    if (left_to_others_.contains(orphan.id)) continue;
    const auto [is_here, is_new] = has_exited_here.try_emplace(orphan.process, true);
    if (is_new && !is_one_machine) is_here->second = hooks_.has_exited(orphan.process);
    if (membership_.self().Serves(orphan.project) && orphan.MayBeTakenUp(now, is_here->second)) {
      membership_.NoteSurvive(orphan.survive);
      to_take_up_.insert_or_assign(orphan.id, std::move(orphan));
    }
  }
  // Only a new scheduler closes orphans, so their leader steps down and takes over afresh.
  for (const store::StoredProject& one : stored) {
    if (!unsettled.contains(one.name)) continue;
    if (!one.deployed) RETURN_IF_ERROR(Tolerate(one.name, SettleUndeployed(store_, one.name)));
    if (const auto served = projects_.find(one.name); served != projects_.end()) {
      served->second.StepDown();
    }
  }
  return OkStatus();
}

Status Engine::TakeUpOrphans() {
  if (membership_.self().state != store::Replica::State::kServing) return OkStatus();
  std::map<std::string_view, ServedProject*> by_name;
  for (const auto& [id, orphan] : to_take_up_) {
    ServedProject& project = ProjectNamed(orphan.project);
    if (!project.loading() && !project.resting()) by_name[project.name()] = &project;
  }
  std::vector<ServedProject*> projects;
  projects.reserve(by_name.size());
  for (const auto& [name, project] : by_name) projects.push_back(project);
  return containment_.Bisect(projects, [this](Projects some) { return TakeUpOrphansOf(some); });
}

// They share one commit, and whatever else could fail comes before it.
Status Engine::TakeUpOrphansOf(Projects projects) {
  // One that is undeployed, or whose new version does not load, has neither of these yet.
  RETURN_IF_ERROR(Revise(projects));
  RETURN_IF_ERROR(Launcher::RefreshTimetables(LaunchersOf(projects)));
  const auto is_chosen = [projects](const auto& one) {
    return std::ranges::binary_search(projects, one.second.project, {}, &ServedProject::name);
  };
  std::map<std::pair<std::string, int64_t>, ProjectPtr> versions;
  std::vector<Orphan> orphans;
  for (const auto& one : to_take_up_) {
    const Orphan& orphan = one.second;
    Launcher& launcher = ProjectNamed(orphan.project).launcher();
    // If it had this run before, the reports of that time must first be refused.
    if (!is_chosen(one) || launcher.runs().contains(orphan.id)) continue;
    const auto [version, is_new] = versions.try_emplace({orphan.project, orphan.version});
    if (is_new) {
      ASSIGN_OR_RETURN(version->second, launcher.LoadToTakeUp(orphan.version));
    }
    const Flow* flow = version->second ? launcher.FlowIn(*version->second, orphan.flow) : nullptr;
    if (!flow) continue;
    if (orphan.MayRunOn(membership_.self().labels, flow->policy->runs_on.get())) {
      orphans.push_back(orphan);
    } else {
      left_to_others_.insert(orphan.id);
    }
  }
  std::vector<store::TakenUpRun> taken;
  LaunchFacts facts;
  const auto take_up = [&]() -> Status {
    ASSIGN_OR_RETURN(taken, store::TakeUp(store_, orphans, membership_.self().id));
    for (const store::TakenUpRun& run : taken)
      ProjectNamed(run.project).launcher().WantForTakeUp(run.record, facts);
    return facts.Read(store_);
  };
  if (!orphans.empty()) RETURN_IF_ERROR(store_.Transaction(take_up));
  std::erase_if(to_take_up_, is_chosen);
  std::vector<Launch> launches;
  launches.reserve(taken.size());
  for (store::TakenUpRun& run : taken) {
    Launcher& launcher = ProjectNamed(run.project).launcher();
    ProjectPtr version = versions.at({run.project, run.record.version});
    launches.push_back(launcher.TakeUp(std::move(run), std::move(version), facts));
  }
  if (!launches.empty()) executor_.Start(std::move(launches));
  return OkStatus();
}

}  // namespace cronwright::engine
