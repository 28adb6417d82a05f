#pragma once

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "engine/engine.h"
#include "engine/testing/shared_database.h"
#include "engine/testing/simulated_runs.h"
#include "engine/testing/strands.h"
#include "operations/session.h"
#include "store/retention/pruner.h"
#include "store/runs/history.h"

namespace cronwright::engine {

/// What befalls a replica as it sends a statement.
enum class Mishap { kNone, kCrashBefore, kCrashAfter, kRefused, kReplyLost, kFreeze };

/// That of a random history.
inline constexpr store::Lease kShortLease = {.heartbeat = absl::Seconds(1),
                                             .leadership = absl::Seconds(2),
                                             .own_runs = absl::Seconds(3),
                                             .membership = absl::Seconds(4)};

/// Texts to replace in every statement, to break the store on purpose.
using Sabotage = std::map<std::string, std::string>;

/// Calls `command` again if it was the one to lose in a deadlock, as its user would.
template <typename Command>
auto Persist(const Command& command) {
  auto result = command();
  for (int tries = 0; tries < 5 && absl::IsUnavailable(result.status()); ++tries)
    result = command();
  return result;
}

/// One simulated process: a real engine, whose runs only take time. The engine, the heartbeat and
/// the pruner each have a strand and a connection, as each has a thread in a server.
class Process : public SimulatedRuns {
 public:
  Process(World& world, std::string name, std::vector<std::string> projects, Labels labels);

  /// As on SIGTERM.
  void BeginStopping();
  /// Unless the world is seeded, it is between two turns whenever the test runs.
  Engine& engine() { return *engine_; }

  const Labels labels;
  /// By the world's steady clock.
  Duration frozen_until;
  /// Its engine takes no step, while its heartbeat goes on.
  bool wedged = false;
  bool woken = false;
  bool stopping = false;
  /// At some time the others took it for dead.
  bool was_given_up = false;
  ReplicaId replica = 0;

 private:
  friend class World;

  void AddStrand(std::function<Duration()> next_turn, std::function<void()> take_turn);
  void Beat();
  void Prune();
  void Step();

  World& world_;
  std::unique_ptr<store::Store> store_;
  std::unique_ptr<store::Store> pruner_store_;
  store::Pruner pruner_;
  Duration next_pruning_;
  std::unique_ptr<store::Store> heartbeat_store_;
  std::unique_ptr<Engine> engine_;
  Duration next_step_;
  Duration next_beat_;
  /// Whether the next step is the last moment before a tick.
  bool is_ahead_ = false;
  bool is_in_turn_ = false;
  bool has_signal_ = false;
  int steps_ = 0;
};

/// Real engines and a real store, in memory and on a virtual clock.
class World {
 public:
  using Behaviour = engine::Behaviour;

  /// With a lease it behaves as replicas on PostgreSQL do, and without as processes on SQLite.
  explicit World(const std::string& start, std::optional<store::Lease> lease = std::nullopt);
  /// For a random history. Its leases last seconds, and until Calm anyone may be held up around any
  /// statement while the others go on. `setup` is SQL that adds to the schema.
  World(int64_t seed, bool has_lease, Sabotage sabotage, const std::string& setup = "");
  ~World();

  /// It serves `projects`, or with none all.
  Process& Boot(std::vector<std::string> projects = {}, Labels labels = {});
  void Run(Duration duration);
  /// Returns early, and true, with a replica held up before a statement that `is_wanted`.
  bool RunUntil(Duration longest, std::function<bool(std::string_view statement)> is_wanted);
  /// Runs on to the middle of some replica's turn, if one comes within a second.
  void RunIntoTurn();
  /// Ends mishaps and delays, and waits for the replicas that are frozen.
  void Calm();
  /// Starts a client with a connection of its own, which mishaps may cut.
  void Spawn(std::function<void(operations::Session&)> client);
  void StepClock(Duration by);
  /// Loads `yaml` as the project "p", unless it names another.
  void Deploy(const std::string& yaml, bool is_reload = false);

  Time now() const { return start_ + elapsed() + offset_; }
  Duration elapsed() const { return strands_.elapsed(); }
  /// What `session` took for the time in its latest transaction, once that had a lock.
  Time changed_at() const { return changed_at_.value_or(now()); }
  operations::Session& session() { return *session_; }
  std::list<Process>& processes() { return processes_; }

  /// Oldest first.
  std::vector<store::NamedRecord> Records(const std::string& flow = "");
  std::vector<Witnessed> RunsOf(const std::string& flow) const;

  std::list<Witnessed> witnessed;
  int deadlocks = 0;
  /// By default a run succeeds at once.
  std::function<Behaviour(const Witnessed&)> behaviour;
  /// Asked before each statement of a replica.
  std::function<Mishap(std::string_view statement)> mishap;
  Duration freeze_time;
  /// Otherwise only those act in a delay who are due at that very instant.
  bool delays_take_time = true;
  /// Otherwise servers have only the time to write a first batch of claims ahead.
  bool has_time_for_bursts = true;
  /// Called while claims that were written ahead await their commit.
  std::function<void()> at_last_moment;
  Sabotage sabotage;
  /// A sabotage too: a row that is refused looks like a failure of the whole store.
  bool blames_the_store = false;
  /// Projects' texts that load for clients, but on no server.
  std::set<std::string> unloadable;

 private:
  friend class Process;
  friend class SimulatedBackend;
  friend class SimulatedConnection;

  /// Whose a connection is.
  struct User {
    Process* process = nullptr;
    bool is_test = false;
  };

  World(Time start, std::optional<store::Lease> lease, std::unique_ptr<SharedDatabase> database);
  std::unique_ptr<store::Store> Open(User user);
  void Await(Time time);
  int Below(int bound) { return static_cast<int>(random_() % bound); }

  const Time start_;
  const std::optional<store::Lease> lease_;
  Duration offset_;
  std::optional<Time> changed_at_;

  std::mt19937_64 random_;
  /// One in how many statements is held up; zero for none.
  int delay_odds_ = 0;
  std::function<bool(std::string_view)> is_wanted_;
  bool has_found_wanted_ = false;
  bool is_opening_ = false;
  bool is_over_ = false;

  /// Where the database goes afterwards, for the next history.
  std::unique_ptr<SharedDatabase>* spare_ = nullptr;
  std::unique_ptr<SharedDatabase> database_;
  Strands strands_;
  std::unique_ptr<store::Store> store_;
  std::unique_ptr<operations::Session> session_;
  std::list<Process> processes_;
};

}  // namespace cronwright::engine
