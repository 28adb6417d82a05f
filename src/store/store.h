#pragma once

#ifndef CRONWRIGHT_LINKS_STORE
#error "this module does not link the store; call an operation instead"
#endif

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "base/status.h"
#include "base/time.h"
#include "model/run_ids.h"

namespace cronwright::store {

class Backend;
class Database;

/// How long a replica may stay silent, where that is the only sign of its death.
struct Lease {
  Duration heartbeat = absl::Milliseconds(500);
  /// Then another may lead its projects.
  Duration leadership = absl::Seconds(3);
  /// Then it ends its own runs, in good time before the next.
  Duration own_runs = absl::Seconds(10);
  /// Then the others record its runs as interrupted.
  Duration membership = absl::Seconds(15);
};

/// The result of a statement that may still be on its way, so that several share a round trip. Call
/// it once, within the same transaction if there is one; it waits if need be.
template <typename T>
using Later = std::function<StatusOr<T>()>;

/// The format that this release reads and writes.
int CurrentFormat();

bool IsPostgresAddress(std::string_view address);

/// Whether the store itself cannot be reached or written. Any other failure may be that of one row.
inline bool IsStoreFailure(const Status& status) {
  return absl::IsUnavailable(status) || absl::IsInternal(status);
}

/// As both databases take it in a column of text: zero bytes and what is not UTF-8 become U+FFFD.
std::string ToStorableText(std::string text);

/// An open store: one connection, which is made again after it breaks. For one thread at a time.
/// The functions in this module's folders are the questions and changes that one can put to it.
class Store {
 public:
  struct Mode {
    /// Otherwise a store that is not there is a not-found status.
    bool creates = false;
    /// Otherwise an older format is refused, as a newer one always is.
    bool upgrades = false;
  };

  /// `address` is a path or a `postgres://` URL.
  static StatusOr<std::unique_ptr<Store>> Open(const std::string& address, Mode mode);
  static StatusOr<std::unique_ptr<Store>> Open(std::unique_ptr<Backend> backend, Mode mode);
  ~Store();

  /// For people. It holds no password.
  const std::string& name() const;
  /// Random, and kept by copies.
  const std::string& id() const { return run_ids_.store_id; }
  const RunIds& run_ids() const { return run_ids_; }
  /// Before any upgrade; zero if Open created it.
  int format_found() const { return format_found_; }
  /// Unset where all replicas are on one machine, whose kernel tells at once who is alive.
  std::optional<Lease> lease() const;

  /// The clock that all users of the store share, as of the last Refresh; never ahead of it.
  Time Now() const;
  /// Connects again if need be, and reads the clock. Fails if the store cannot be reached.
  Status Refresh() { return ReadClock().status(); }
  /// The same, and returns by how much that has moved Now.
  StatusOr<Duration> ReadClock();
  /// How long a statement takes to get there and back; zero for a file.
  Duration round_trip() const;
  /// Whether round trips, rather than rows, are what a commit costs.
  bool is_far() const { return round_trip() > absl::Milliseconds(2); }

  /// For a server. Fails, as every commit then does, once its file has been deleted or replaced.
  Status CheckPlace();

  /// Commits durably if `body` succeeds. After a failure the commit may or may not have happened.
  /// Within another transaction, `body` is simply part of it.
  Status Transaction(const std::function<Status()>& body);
  /// Every read in `body` sees the same moment.
  Status Snapshot(const std::function<Status()>& body);
  /// For a `body` that begins with the same reads each time, which then share one round trip.
  Status RepeatingReads(const std::function<Status()>& body);
  /// For a transaction that will wait before its commit: does now what it can of that, and so
  /// holds all its locks.
  Status Flush();
  /// Does the upkeep that would otherwise fall on some commit, and hold up what waits for that.
  /// Whoever calls it once must go on calling it between their commits.
  void Tidy();
  /// Frees the locks of whoever has stopped in the middle of a write.
  Status EndStalledWrites();

  /// Wakes the servers: at once, or when the open transaction has committed.
  void WakeServers();
  /// Readable when TakeWake may be true; -1 if there is none. Neither of the two reconnects.
  int wake_fd();
  bool TakeWake();

  /// The SQL handle, which only this module can use.
  Database& db() { return *database_; }

 private:
  explicit Store(std::unique_ptr<Backend> backend);

  std::unique_ptr<Database> database_;
  RunIds run_ids_;
  int format_found_ = 0;
};

}  // namespace cronwright::store
