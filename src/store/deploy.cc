#include "store/deploy.h"

#include <deque>

#include <absl/container/flat_hash_map.h>

#include "base/digest.h"
#include "schedule/calendar.h"
#include "store/projects.h"

namespace cronwright::store {
namespace {

struct KnownEntry {
  EntryId id = 0;
  /// Of its open period; empty if it has none.
  std::string timetable;
  std::string calendar;
  bool stays = false;
};

struct KnownFlow {
  FlowId id = 0;
  bool deployed = false;
  bool active = false;
  Time deployed_at;
  std::optional<Duration> success_within;
  Retention retention;
  std::map<std::string, KnownEntry, std::less<>> entries;
  bool stays = false;
};

// Works out and writes how a project's flows, entries and periods differ from the stored ones.
class FlowChanges {
 public:
  FlowChanges(Database& database, const Project& project, Time now)
      : database_(database), project_(project), now_(now) {}

  // Gives whether there was any difference.
  StatusOr<bool> Apply() {
    RETURN_IF_ERROR(ReadKnown());
    size_t new_flows = 0;
    size_t entries = 0;
    for (const Flow& flow : project_.flows) {
      new_flows += known_.contains(flow.name) ? 0 : 1;
      entries += flow.entries.size();
    }
    ASSIGN_OR_RETURN(next_flow_, database_.NewIds("flows", new_flows));
    ASSIGN_OR_RETURN(next_entry_, database_.NewIds("entries", entries));
    for (const Flow& flow : project_.flows) {
      AddFlow(flow);
      if (++pending_ == kFlowsPerWrite) RETURN_IF_ERROR(Write());
    }
    RetireTheRest();
    RETURN_IF_ERROR(Write());
    return changed_;
  }

 private:
  static constexpr size_t kFlowsPerWrite = 1000;

  Status ReadKnown() {
    return database_.Query(
        "SELECT f.name, f.id, f.deployed, f.active, f.deployed_at, f.success_within, f.retain_age, "
        "f.retain_runs, e.id, e.key, p.timetable, p.calendar FROM flows f "
        "LEFT JOIN entries e ON e.flow_id = f.id "
        "LEFT JOIN periods p ON p.entry_id = e.id AND p.until IS NULL WHERE f.project = $1",
        {project_.name}, [&](Row& row) {
          KnownFlow& flow = known_[row.Text()];
          flow.id = row.Int();
          flow.deployed = row.Flag();
          flow.active = row.Flag();
          flow.deployed_at = row.Instant();
          flow.success_within = row.MaybeDuration();
          flow.retention = {*row.MaybeDuration(), row.Int()};
          if (const EntryId id = row.Int(); id != 0) {
            KnownEntry& entry = flow.entries[row.Text()];
            entry = {id, row.Text(), row.Text()};
          }
        });
  }

  void AddFlow(const Flow& flow) {
    KnownFlow unknown;
    const auto found = known_.find(flow.name);
    KnownFlow& known = found != known_.end() ? found->second : unknown;
    if (known.id == 0) known.id = next_flow_++;
    known.stays = true;
    const FlowPolicy& policy = flow.policy;
    if (!known.deployed || known.active != flow.active ||
        known.success_within != policy.success_within ||
        known.retention.age != policy.retention.age ||
        known.retention.runs != policy.retention.runs) {
      flows_.Add({known.id, project_.name, flow.name, true, flow.active,
                  known.deployed && known.active ? known.deployed_at : now_, policy.success_within,
                  policy.retention.age, policy.retention.runs, absl::InfiniteFuture()});
    }
    if (!flow.active) return;
    for (const Entry& entry : flow.entries) AddEntry(known, entry);
  }

  void AddEntry(KnownFlow& flow, const Entry& entry) {
    KnownEntry& known = flow.entries[entry.key];
    if (known.id == 0) entries_.Add({known.id = next_entry_++, flow.id, entry.key});
    known.stays = true;
    std::string timetable = entry.timetable.Encode();
    const std::string& calendar = CalendarDigest(entry.timetable.calendar().get());
    if (known.timetable == timetable && known.calendar == calendar) return;
    if (!known.timetable.empty()) ended_.Add({known.id, now_});
    periods_.Add({known.id, texts_.emplace_back(std::move(timetable)), calendar, now_,
                  absl::InfiniteFuture()});
  }

  const std::string& CalendarDigest(const schedule::Calendar* calendar) {
    const auto [known, is_new] = calendar_digests_.try_emplace(calendar);
    if (is_new && calendar) {
      known->second = Digest(texts_.emplace_back(calendar->Encode()));
      calendars_.Add({known->second, texts_.back()});
    }
    return known->second;
  }

  void RetireTheRest() {
    for (const auto& [name, flow] : known_) {
      if (flow.deployed && !flow.stays) removed_.Add({flow.id});
      for (const auto& [key, entry] : flow.entries) {
        if (!entry.stays && !entry.timetable.empty()) ended_.Add({entry.id, now_});
      }
    }
  }

  Status Write() {
    // An entry's old period ends before its new one is there.
    const std::pair<const char*, Batch*> updates[] = {
        {"UPDATE flows SET deployed = 0 WHERE id = $1", &removed_},
        {"UPDATE periods SET until = $2 WHERE entry_id = $1 AND until IS NULL", &ended_}};
    for (const auto& [statement, batch] : updates) {
      ASSIGN_OR_RETURN(const std::vector<int64_t> counts,
                       database_.Execute(statement, std::exchange(*batch, {})));
      for (int64_t count : counts) changed_ |= count > 0;
    }
    const std::tuple<const char*, Batch*, const char*> inserts[] = {
        {"flows", &flows_,
         "(id) DO UPDATE SET deployed = 1, active = excluded.active, "
         "deployed_at = excluded.deployed_at, success_within = excluded.success_within, "
         "retain_age = excluded.retain_age, retain_runs = excluded.retain_runs"},
        {"entries", &entries_, ""},
        {"calendars", &calendars_, "DO NOTHING"},
        {"periods", &periods_, ""}};
    for (const auto& [table, rows, on_conflict] : inserts) {
      ASSIGN_OR_RETURN(const int64_t count,
                       database_.Insert(table, std::exchange(*rows, {}), on_conflict));
      changed_ |= count > 0;
    }
    texts_.clear();
    pending_ = 0;
    return OkStatus();
  }

  Database& database_;
  const Project& project_;
  const Time now_;
  absl::flat_hash_map<std::string, KnownFlow> known_;
  std::map<const schedule::Calendar*, std::string> calendar_digests_;
  FlowId next_flow_ = 0;
  EntryId next_entry_ = 0;
  // Owns the texts that the batches borrow.
  std::deque<std::string> texts_;
  Batch flows_, removed_, entries_, calendars_, ended_, periods_;
  size_t pending_ = 0;
  bool changed_ = false;
};

std::string DigestOf(const ProjectFiles& files) {
  std::string parts = fmt::format("{}\n{}\n{}\n", files.path, files.directory, files.timezone);
  for (const auto& [name, content] : files.contents) parts += Digest(name) + Digest(content);
  return Digest(parts);
}

// After a step back of the clock, a change still takes effect no earlier than the one before it,
// nor in time that is accounted for.
StatusOr<Time> ChangeTime(Database& database, const StoredProject& project) {
  ASSIGN_OR_RETURN(const auto versions, ListDeployments(database, project.name));
  const Time now = database.Now();
  Time latest = now;
  for (Time time :
       {project.accounted_through, versions.empty() ? now : versions.front().deployed_at}) {
    if (time - now <= kMaxClockStepBack) latest = std::max(latest, time);
  }
  return latest;
}

Status WriteVersion(Database& database, const Project& project, const Deployment& deployment) {
  const ProjectFiles& files = project.files;
  RETURN_IF_ERROR(database.Run(
      "INSERT INTO deployments VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
      {project.name, deployment.version, deployment.deployed_at, deployment.deployed_by,
       deployment.digest, files.path, files.directory, files.timezone}));
  Batch contents;
  for (const auto& [name, content] : files.contents) {
    contents.Add({project.name, deployment.version, name, io::SqlBlob{content}});
  }
  RETURN_IF_ERROR(database.Insert("deployed_files", contents).status());
  for (const char* table : {"deployments", "deployed_files"}) {
    RETURN_IF_ERROR(
        database.Run(fmt::format("DELETE FROM {} WHERE project = $1 AND version <= $2", table),
                     {project.name, deployment.version - kKeptVersions}));
  }
  database.WakeServers();
  return database.Run(
      "UPDATE projects SET path = $2, version = $3, deployed = 1, max_size = $4, "
      "epoch = epoch + 1 WHERE name = $1",
      {project.name, files.path, deployment.version, project.max_store_size});
}

}  // namespace

StatusOr<Deployed> Deploy(Database& database, const Project& project, std::string_view actor) {
  const std::string digest = DigestOf(project.files);
  Deployed deployed;
  RETURN_IF_ERROR(database.Transaction([&]() -> Status {
    RETURN_IF_ERROR(database.Run(
        "INSERT INTO projects (name, path, version, deployed, max_size, accounted_through) "
        "VALUES ($1, '', 0, 0, 0, $2) ON CONFLICT DO NOTHING",
        {project.name, database.Now()}));
    ASSIGN_OR_RETURN(const auto stored, LockProject(database, project.name));
    ASSIGN_OR_RETURN(const auto versions, ListDeployments(database, project.name));
    ASSIGN_OR_RETURN(const Time now, ChangeTime(database, *stored));
    ASSIGN_OR_RETURN(deployed.changed, FlowChanges(database, project, now).Apply());
    deployed.changed |= !stored->deployed || versions.front().digest != digest;
    deployed.version = stored->version + (deployed.changed ? 1 : 0);
    RETURN_IF_ERROR(SetProblem(database, project.name, ""));
    if (!deployed.changed) return OkStatus();
    if (!stored->deployed) {
      // Runs that ended after the undeploy are not to be retried now.
      RETURN_IF_ERROR(database.Run("DELETE FROM notices WHERE project = $1", {project.name}));
    }
    return WriteVersion(database, project, {deployed.version, now, std::string(actor), digest});
  }));
  return deployed;
}

Status Undeploy(Database& database, std::string_view project) {
  return database.Transaction([&]() -> Status {
    ASSIGN_OR_RETURN(const auto stored, LockProject(database, project));
    if (!stored) return OkStatus();
    const Project empty{.name = stored->name};
    ASSIGN_OR_RETURN(const Time now, ChangeTime(database, *stored));
    RETURN_IF_ERROR(FlowChanges(database, empty, now).Apply().status());
    database.WakeServers();
    return database.Run(
        "UPDATE projects SET deployed = 0, problem = '', epoch = epoch + 1 WHERE name = $1",
        {project});
  });
}

}  // namespace cronwright::store
