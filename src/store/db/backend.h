#pragma once

#ifndef CRONWRIGHT_INSIDE_STORE
#error "SQL stays inside the store; add a function there instead"
#endif

#include <memory>
#include <optional>
#include <string>

#include "base/time.h"
#include "io/sql/connection.h"
#include "model/record.h"
#include "store/store.h"

namespace cronwright::store {

/// The few words in which the two databases' SQL differs.
struct Dialect {
  const char* begin_write;
  const char* begin_snapshot;
  /// Keeps two processes from migrating at once.
  const char* before_migration;
  const char* list_tables;
  /// The database's own time in microseconds, or null if it has none.
  const char* clock;
  /// For a statement that needs no undoing on its own, since its failure ends the transaction.
  const char* insert_into;
  const char* integer_key;
  const char* blob;
  const char* clustered;
  const char* skip_locked;
  /// After a column of text, makes it sort as std::string does.
  const char* bytewise;
  /// Put around `runs r WHERE …` after CROSS JOIN, makes the planner look it up for each row.
  const char* for_each_row;
  /// What `@listed` stands for; see Database.
  const char* listed;
  /// A table of the items of the JSON list in $1, in a column named `value`.
  const char* json_items;
  /// Commits without a sync and begins again. Null if a sync cannot be had apart from the locks.
  const char* commit_unsynced = nullptr;
  bool has_arrays = false;
};

extern const Dialect kSqliteDialect;

/// What is particular to one kind of database. Everything else is SQL that both understand.
class Backend {
 public:
  virtual ~Backend() = default;

  /// Names the store for people. It holds no password.
  virtual const std::string& name() const = 0;
  virtual const Dialect& dialect() const = 0;

  /// Without `create`, a store that is not there returns a not-found status.
  virtual StatusOr<std::unique_ptr<io::SqlConnection>> Connect(bool create) = 0;

  /// The clock that all users of the store share, as of the last SetClock; never ahead of it.
  virtual Time Now() const = 0;
  virtual Status SetClock(io::SqlConnection& /*connection*/) { return OkStatus(); }
  /// How long a statement takes to get there and back, as SetClock has found.
  virtual Duration round_trip() const { return absl::ZeroDuration(); }

  /// For a server. Fails, for good, once what it writes to is no longer what others would open.
  virtual Status CheckPlace() { return OkStatus(); }

  /// Unset where all replicas are on one machine, and IsPresent tells at once who is alive.
  virtual std::optional<Lease> lease() const = 0;
  virtual bool IsPresent(ReplicaId /*replica*/) { return true; }

  /// Makes this process present as `replica`, and lets others wake it. Call it within a write.
  virtual Status Listen(io::SqlConnection& connection, ReplicaId replica) = 0;
  /// Readable when TakeWake may be true; -1 if there is none.
  virtual int wake_fd(io::SqlConnection& connection) = 0;
  virtual bool TakeWake(io::SqlConnection& connection) = 0;
  /// Tells every server that the store has changed. One that does not hear finds out later.
  virtual void WakeServers(io::SqlConnection& connection) = 0;

  /// Frees the locks of whoever has stopped in the middle of a write, if the database does not.
  virtual void EndStalledWrites(io::SqlConnection& /*connection*/) {}
};

std::unique_ptr<Backend> MakeSqliteBackend(const std::string& path);
std::unique_ptr<Backend> MakePostgresBackend(const std::string& url);

}  // namespace cronwright::store
