#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "engine/back_pressure.h"
#include "engine/containment.h"
#include "engine/heartbeat.h"
#include "engine/host.h"
#include "engine/membership.h"
#include "engine/peers.h"
#include "engine/served_project.h"
#include "engine/version_loader.h"
#include "store/runs/offers.h"

namespace cronwright::engine {

/// One replica: it joins scheduler, store and executor. It never sleeps and takes its time from
/// the store, so a server and a simulation drive it alike. For one thread.
class Engine {
 public:
  /// Of `self` it takes the name, the labels, the projects, and since when ticks count as live. A
  /// burst of ticks is claimed in batches that grow from `first_batch`, so that its first runs
  /// start while the rest commit.
  Engine(store::Store& store, Executor& executor, Hooks hooks, store::Replica self,
         size_t first_batch = 64);
  Engine(const Engine&) = delete;

  /// Does what is due, and returns the time for the next call. Call it sooner when the store or the
  /// executor has news. It outlasts any failure, of the store or of a project, and tries again.
  Time Step();

  /// Someone has changed the store.
  void Wake() { sync_wanted_ = true; }

  /// Serves a version that is loaded already.
  void Provide(const ProjectPtr& project, int64_t version);

  /// Why the files that the project is served from cannot be deployed; empty if they can.
  void SetReloadProblem(const std::string& project, std::string message);

  /// Those files were not deployed at the start, and SetReloadProblem will soon say why.
  void ExpectReloadProblem(const std::string& project);

  /// Tries again to load the versions that did not.
  void RetryLoads();

  /// Rebuilds each scheduler from the store, which takes up new rules of time zones.
  void NoteZonesUpdated();

  /// The time up to now was slept through or skipped.
  void NoteDowntime();

  /// Takes a step in which the project that is due first commits how far it has accounted.
  void Checkpoint();

  /// For the last moment before NextDue: writes the first claims that are due then, awaits the
  /// instant, and only then commits them and starts their runs. The rest is for the next Step.
  /// It writes a first batch, or with time for more as many as `most`.
  void ClaimAhead(size_t most = 0);
  struct Burst {
    size_t ticks = 0;
    /// The mean work of a claim, where that of a deployed flow's tick is one.
    double weight = 1;
  };
  /// The ticks that are due at NextDue, if they are more than a first batch and no run is under
  /// way, whose reports would have to wait for their claims. Otherwise none.
  Burst CountComingBurst();
  /// Whether more than a first batch of runs have yet to begin, so that chores would delay them.
  bool IsStartingBurst();

  /// Starts no more runs, and lets another replica take over.
  void BeginStopping();
  void InterruptRuns(const std::string& reason);
  /// Whether every run that was started here has ended or been left, and that is on record.
  bool idle() const;
  void Leave();

  /// For whoever drives the engine under a lease. Without its beats the engine makes them itself.
  Heartbeat& heartbeat() { return heartbeat_; }

  /// Why the store cannot be used at present; OK if it can.
  const Status& trouble() const { return trouble_; }
  /// When a tick or a retry is next due.
  Time NextDue() const;
  /// Until when a chore may write without being in the way: long ago during a burst of runs.
  Time QuietUntil() const;
  /// Whether those two hold for the whole store: it is the only server, and leads all it serves.
  bool KnowsAllTicks() const;

 private:
  ServedProject& ProjectNamed(const std::string& name);
  size_t CountRuns() const;
  void CollectReports();
  Status Work();
  Status Advance();
  size_t FirstBatch() const;
  Status TakeTurns(std::vector<ServedProject*> busy);
  void ApplyBackPressure();
  Status RecordEnds(Projects projects);
  Status PageInSchedules(Projects projects, Time now, size_t batch);
  void NoteOutcome(const Status& status);
  void NoteExpelled();

  // In engine_sync.cc.
  Duration SyncInterval() const;
  Time NextRound() const;
  bool HasRoomForRound() const;
  Status Tolerate(const std::string& subject, const Status& status);
  Status Sync(bool on_the_beat);
  Status ObeyStopRequests();

  // In engine_projects.cc.
  Status SyncProjects(const std::vector<store::StoredProject>& stored,
                      const Membership::Roster& roster, std::span<const store::Offer> offers,
                      bool may_recall);
  Status DeliverNotices(Projects projects, const store::Pulse& pulse);
  Status Revise(Projects projects);
  StatusOr<bool> Lead(Projects projects);
  Status TakeOver(Projects projects);

  // In engine_offers.cc.
  using Recalls = std::map<const ServedProject*, std::vector<RunId>>;
  Status TakeOffers(Projects projects, std::span<const store::Offer> offers);
  Status ReviewOffers(Projects projects, std::span<const store::Offer> offers);
  Status RecallOffers(Projects projects, const Recalls& offers);
  void NoteLoad();

  // In engine_orphans.cc.
  Status ReconcileRuns();
  Status ReviewOrphans(const std::vector<store::StoredProject>& stored);
  Status TakeUpOrphans();
  Status TakeUpOrphansOf(Projects projects);

  store::Store& store_;
  Executor& executor_;
  const Hooks hooks_;
  const size_t first_batch_;
  Heartbeat heartbeat_;
  Membership membership_;
  // Replicas on one machine gain nothing by sharing.
  Peers peers_{membership_.self(), /*shares=*/store_.lease().has_value()};
  VersionLoader loader_{store_, hooks_};
  Containment containment_;
  BackPressure back_pressure_;
  std::map<std::string, ServedProject> projects_;
  std::vector<ServedProject*> projects_by_number_;

  /// Kept until it is certain whether they have become this replica's.
  std::map<RunId, Orphan> to_take_up_;
  /// Those that this replica lacks the labels for, which it takes a version's load to find out.
  std::set<RunId> left_to_others_;
  bool watches_orphans_ = false;
  Time orphans_reviewed_at_;
  bool was_expelled_ = false;

  /// How many added schedules the store had due at that instant.
  size_t added_to_come_ = 0;
  Time added_counted_for_;

  bool sync_wanted_ = true;
  Time synced_at_;
  Status trouble_;
  Time troubled_at_ = absl::InfinitePast();
};

}  // namespace cronwright::engine
