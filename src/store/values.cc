#include "store/values.h"

#include <array>

namespace cronwright::store {

StatusOr<std::optional<std::string>> ReadValue(Database& database, const ValueKey& key) {
  return database.Find(
      "SELECT json FROM stored_values WHERE project = $1 AND store = $2 AND key = $3 "
      "AND (expires_at IS NULL OR expires_at > $4)",
      {key.project, key.store, io::SqlBlob{key.key}, database.Now()}, &Row::Text);
}

Status WriteValue(Database& database, const ValueKey& key, const std::optional<std::string>& json,
                  std::optional<Duration> time_to_live) {
  if (!json) {
    return database.Run("DELETE FROM stored_values WHERE project = $1 AND store = $2 AND key = $3",
                        {key.project, key.store, io::SqlBlob{key.key}});
  }
  const Time now = database.Now();
  return database.Run(
      "INSERT INTO stored_values VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (project, store, key) "
      "DO UPDATE SET json = $4, updated_at = $5, expires_at = $6",
      {key.project, key.store, io::SqlBlob{key.key}, *json, now,
       now + time_to_live.value_or(absl::InfiniteDuration())});
}

StatusOr<std::vector<StoredValue>> ListValues(Database& database, std::string_view project,
                                              std::string_view reader, int64_t limit) {
  return database.List(
      fmt::format("SELECT project, store, key, json, updated_at FROM stored_values v WHERE {} = $1 "
                  "AND (expires_at IS NULL OR expires_at > $2) AND NOT EXISTS (SELECT 1 FROM "
                  "private_stores WHERE project = v.project AND store = v.store AND owner <> $3) "
                  "ORDER BY project, store, key LIMIT $4",
                  project.empty() ? "''" : "project"),
      {project, database.Now(), reader, limit}, [](Row& row) {
        return StoredValue{{row.Text(), row.Text(), row.Text()}, row.Text(), row.Instant()};
      });
}

Status DurableValues::Open(Database::Mode mode) {
  if (!database_) {
    ASSIGN_OR_RETURN(database_, Database::Open(address_, mode));
  }
  // A connection that has lain idle may have been cut; this finds out while it is harmless.
  ASSIGN_OR_RETURN(io::SqlConnection * connection, database_->Connection());
  database_->backend().SetClock(*connection).IgnoreError();
  return OkStatus();
}

StatusOr<std::optional<std::string>> DurableValues::Read(const ValueKey& key) {
  const std::lock_guard lock(mutex_);
  const Status opened = Open(Database::Mode::kExisting);
  if (absl::IsNotFound(opened)) return std::nullopt;
  RETURN_IF_ERROR(opened);
  return ReadValue(*database_, key);
}

Status DurableValues::Write(const ValueKey& key, const std::optional<std::string>& json,
                            std::optional<Duration> time_to_live) {
  PendingWrite own{key, json, time_to_live};
  std::unique_lock lock(queue_mutex_);
  queue_.push_back(&own);
  commit_over_.wait(lock, [&] { return own.is_written.has_value() || !is_committing_; });
  if (!own.is_written.has_value()) {
    const std::vector<PendingWrite*> group = std::exchange(queue_, {});
    is_committing_ = true;
    lock.unlock();
    const Status status = WriteTogether(group);
    lock.lock();
    for (PendingWrite* write : group) write->is_written = status.ok();
    is_committing_ = false;
    commit_over_.notify_all();
    if (group.size() == 1) return status;
  }
  lock.unlock();
  // If a group fails, each of its writers finds out alone whether it was the cause.
  return *own.is_written ? OkStatus() : WriteTogether(std::array{&own});
}

Status DurableValues::WriteTogether(std::span<PendingWrite* const> writes) {
  const std::lock_guard lock(mutex_);
  RETURN_IF_ERROR(Open(Database::Mode::kCreate));
  return database_->Transaction([&]() -> Status {
    for (const PendingWrite* write : writes)
      RETURN_IF_ERROR(WriteValue(*database_, write->key, write->json, write->time_to_live));
    return OkStatus();
  });
}

}  // namespace cronwright::store
