#include "store/runs/progress.h"

#include <algorithm>
#include <deque>
#include <set>

#include "store/access/key.h"
#include "store/db/database.h"
#include "store/runs/records.h"

namespace cronwright::store {
namespace {

// The first byte of a stored state or cursor.
constexpr char kInTheClear = 'c';
constexpr char kSealed = 's';
// It has values of secrets, so it stays sealed when its project has none left.
constexpr char kAlwaysSealed = 'a';

bool IsSealed(std::string_view stored) {
  return stored.starts_with(kSealed) || stored.starts_with(kAlwaysSealed);
}

std::string ProgressPlace(RunId id) { return fmt::format("progress {}", id); }

std::string Wrap(const Cipher* cipher, RunId id, const std::string& bytes, bool has_secrets) {
  if (cipher)
    return (has_secrets ? kAlwaysSealed : kSealed) + cipher->Seal(bytes, ProgressPlace(id));
  // With its key gone, it is as lost as what was sealed before.
  return has_secrets ? std::string(1, kAlwaysSealed) : kInTheClear + bytes;
}

StatusOr<std::string> Unwrap(const StatusOr<Cipher>& cipher, RunId id, std::string_view stored) {
  if (stored.starts_with(kInTheClear)) return std::string(stored.substr(1));
  RETURN_IF_ERROR(cipher.status());
  if (IsSealed(stored)) {
    if (auto bytes = cipher->Open(stored.substr(1), ProgressPlace(id))) return *std::move(bytes);
  }
  return Failure("its progress was encrypted with an earlier key, or is damaged");
}

Progress Obstacle(std::string_view words) { return {.obstacle = std::string(words)}; }

// Progress as it is stored, and the last sequence of its run's log.
struct WrappedProgress {
  RunId id = 0;
  Progress progress;
  int last_sequence = 0;
};

Progress Unwrapped(const StatusOr<Cipher>& cipher, RunId id, Progress progress) {
  progress.has_secrets = progress.state->starts_with(kAlwaysSealed);
  if (progress.state->empty()) progress.state.reset();
  for (std::string* part : {&progress.cursor, progress.state ? &*progress.state : nullptr}) {
    if (!part) continue;
    StatusOr<std::string> bytes = Unwrap(cipher, id, *part);
    if (!bytes.ok()) return Obstacle(MessageOf(bytes.status()));
    *part = *std::move(bytes);
  }
  return progress;
}

StatusOr<std::vector<WrappedProgress>> ReadProgress(Store& store, std::string_view condition,
                                                    Arguments arguments) {
  ASSIGN_OR_RETURN(
      std::vector<WrappedProgress> rows,
      store.db().List(
          fmt::format("SELECT p.run_id, p.kind, p.has_commands, p.entry, s.state, p.cursor, "
                      "p.obstacle, (SELECT MAX(sequence) FROM logs WHERE run_id = p.run_id) "
                      "FROM progress p LEFT JOIN progress_states s ON s.run_id = p.run_id "
                      "WHERE {}",
                      condition),
          arguments, [](Row& row) {
            return WrappedProgress{row.Int(),
                                   {static_cast<Progress::Kind>(row.Int()), row.Flag(),
                                    row.SmallInt(), row.Text(), row.Text(), row.Text()},
                                   row.SmallInt()};
          }));
  const bool needs_key = std::ranges::any_of(rows, [](const WrappedProgress& row) {
    return IsSealed(row.progress.cursor) || IsSealed(*row.progress.state);
  });
  const StatusOr<Cipher> cipher =
      needs_key ? OpenCipher(store) : Failure("its progress is damaged");
  if (IsStoreFailure(cipher.status())) return cipher.status();
  for (WrappedProgress& row : rows)
    row.progress = Unwrapped(cipher, row.id, std::move(row.progress));
  return rows;
}

// What a run's reports in one commit come to.
struct LatestProgress {
  std::string_view project;
  const Progress* progress = nullptr;
  /// The latest that has a state.
  const Progress* with_state = nullptr;

  bool has_secrets() const { return with_state && with_state->has_secrets; }
};

// Whose progress is sealed, and with what.
struct Sealing {
  std::set<std::string, std::less<>> projects;
  std::optional<Cipher> cipher;

  const Cipher* For(const LatestProgress& run) const {
    return cipher && (run.has_secrets() || projects.contains(run.project)) ? &*cipher : nullptr;
  }
};

// It takes the same round trips for any number of projects.
StatusOr<Sealing> SealingOf(Store& store, const std::map<RunId, LatestProgress>& latest) {
  Sealing sealing;
  if (latest.empty()) return sealing;
  std::set<std::string_view> distinct;
  bool has_secrets = false;
  for (const auto& [id, run] : latest) {
    distinct.insert(run.project);
    has_secrets |= run.has_secrets();
  }
  const std::vector<std::string> projects(distinct.begin(), distinct.end());
  RETURN_IF_ERROR(store.db().Query("SELECT DISTINCT project FROM secrets WHERE project @listed",
                                   {ListOf(projects)},
                                   [&](Row& row) { sealing.projects.insert(row.Text()); }));
  if (sealing.projects.empty() && !has_secrets) return sealing;
  StatusOr<Cipher> cipher = HoldCipher(store);
  if (cipher.ok()) {
    sealing.cipher.emplace(*std::move(cipher));
  } else if (!sealing.projects.empty() || IsStoreFailure(cipher.status())) {
    return cipher.status();
  }
  return sealing;
}

}  // namespace

Status WriteProgress(Store& store, std::span<const ProgressReport> reports) {
  std::map<RunId, LatestProgress> latest;
  Batch dropped;
  for (const auto& [project, report] : reports) {
    if (report->outcome && report->outcome->status == RunStatus::kSucceeded) {
      latest.erase(report->id);
      dropped.Add({report->id});
    } else if (const Progress* progress = report->progress.get()) {
      LatestProgress& run = latest[report->id];
      run = {project, progress, progress->state ? progress : run.with_state};
    }
  }
  ASSIGN_OR_RETURN(const Sealing sealing, SealingOf(store, latest));
  std::deque<std::string> wrapped;
  Batch rows;
  Batch states;
  for (const auto& [id, run] : latest) {
    const Cipher* cipher = sealing.For(run);
    const auto wrap = [&](const std::string& bytes, bool has_secrets) {
      return io::SqlBlob{wrapped.emplace_back(Wrap(cipher, id, bytes, has_secrets))};
    };
    const Progress& progress = *run.progress;
    rows.Add({id, progress.kind, progress.has_commands, progress.entry, progress.obstacle,
              wrap(progress.cursor, /*has_secrets=*/false)});
    if (run.with_state) states.Add({id, wrap(*run.with_state->state, run.has_secrets())});
  }
  Database& db = store.db();
  RETURN_IF_ERROR(db.Insert("progress (run_id, kind, has_commands, entry, obstacle, cursor)", rows,
                            "(run_id) DO UPDATE SET kind = excluded.kind, has_commands = "
                            "excluded.has_commands, entry = excluded.entry, obstacle = "
                            "excluded.obstacle, cursor = excluded.cursor")
                      .status());
  RETURN_IF_ERROR(db.Insert("progress_states (run_id, state)", states,
                            "(run_id) DO UPDATE SET state = excluded.state")
                      .status());
  RETURN_IF_ERROR(db.Run("DELETE FROM progress WHERE run_id = $1", dropped));
  return db.Run("DELETE FROM progress_states WHERE run_id = $1", dropped);
}

StatusOr<std::map<RunId, Inheritance>> InheritRunning(Store& store, ReplicaId replica, RunId first,
                                                      RunId last) {
  ASSIGN_OR_RETURN(std::vector<WrappedProgress> rows,
                   ReadProgress(store,
                                "p.run_id IN (SELECT id FROM runs WHERE status = @running AND "
                                "status <> @succeeded AND replica = $1 AND id >= $2 AND id <= $3)",
                                {replica, first, last}));
  std::map<RunId, Inheritance> inheritances;
  for (WrappedProgress& row : rows) {
    // Never zero, which marks a run that has not reported before.
    inheritances[row.id] = {std::move(row.progress), true, std::max(row.last_sequence, 0) + 1};
  }
  return inheritances;
}

StatusOr<Progress> ProgressToResume(Store& store, RunId id, const Flow& flow, int64_t version) {
  // An attempt that did nothing stands where the one that it resumed stood.
  while (id != 0) {
    ASSIGN_OR_RETURN(std::vector<WrappedProgress> rows, ReadProgress(store, "p.run_id = $1", {id}));
    if (!rows.empty()) return std::move(rows.front().progress);
    ASSIGN_OR_RETURN(const auto record, RecordTable().Find(store, "WHERE r.id = $1", {id}));
    if (!record) return Obstacle("the attempt that it would go on from has been pruned");
    if (record->started_at && !record->survive) {
      return Obstacle("it ran under a release that kept no progress");
    }
    // Such a run writes its progress before every outward step, so with none it did nothing.
    const bool commits_intent =
        flow.policy->on_interrupt == OnInterrupt::kResume && record->version == version;
    if (record->status == RunStatus::kInterrupted && !commits_intent) {
      return Obstacle("it was cut off with no progress on record");
    }
    id = record->resumes;
  }
  return Progress{.kind = Progress::Kind::kResumable};
}

Status ResealProgress(Store& store, std::string_view project, const Cipher& old,
                      const Cipher* next) {
  const StatusOr<Cipher> opener = old;
  for (const auto& [table, column] :
       {std::pair("progress", "cursor"), std::pair("progress_states", "state")}) {
    ASSIGN_OR_RETURN(
        const auto ids,
        store.db().List(
            fmt::format("SELECT p.run_id FROM {} p CROSS JOIN runs r CROSS JOIN flows f "
                        "WHERE r.id = p.run_id AND f.id = r.flow_id "
                        "AND (f.project = $1 OR $1 = '')",
                        table),
            {project}, &Row::Int));
    for (const RunId id : ids) {
      ASSIGN_OR_RETURN(
          const auto stored,
          store.db().Find(fmt::format("SELECT {} FROM {} WHERE run_id = $1", column, table), {id},
                          &Row::Text));
      if (!stored || (project.empty() && !IsSealed(*stored))) continue;
      const bool has_secrets = stored->starts_with(kAlwaysSealed);
      if (has_secrets && !next) continue;
      const StatusOr<std::string> bytes = Unwrap(opener, id, *stored);
      if (!bytes.ok()) continue;
      RETURN_IF_ERROR(
          store.db().Run(fmt::format("UPDATE {} SET {} = $2 WHERE run_id = $1", table, column),
                         {id, io::SqlBlob{Wrap(next, id, *bytes, has_secrets)}}));
    }
  }
  return OkStatus();
}

}  // namespace cronwright::store
