#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "config/load.h"
#include "engine/engine.h"
#include "engine/server/metrics.h"
#include "engine/server/pruning_thread.h"
#include "engine/server/reloader.h"
#include "engine/server/service_manager.h"
#include "engine/server/signals.h"
#include "io/waker.h"
#include "runner/runner.h"
#include "store/values/durable_values.h"

namespace cronwright::engine {

struct ServedPath {
  std::string path;
  /// As it was loaded and deployed at the start. With no project, the stored version is served.
  config::Loaded loaded;
  int64_t version = 0;
  std::string name;
  std::vector<std::string> remarks;
};

struct Reloaded {
  /// Zero if the project has been undeployed.
  int64_t version = 0;
  std::vector<std::string> remarks;
};

struct ServerOptions {
  std::string store_address;
  config::LoadOptions load;
  /// None: all that is deployed.
  std::vector<ServedPath> paths;
  /// Without `host`, it gets the machine's name for that.
  Labels labels;
  /// From when ticks count as live; before the paths were deployed.
  Time since;
  ServiceManager service_manager;
  Duration grace = absl::Seconds(10);
  /// On SIGTERM, leave the runs that survive to the next server.
  bool leaves_runs = true;
  /// Print commands' output and each outcome.
  bool echo = false;
  /// Deploys the reloaded files of the project `name`. An invalid-argument status rejects them.
  std::function<StatusOr<Reloaded>(const Project&, const std::string& name)> redeploy;
  decltype(Hooks::load_secrets) load_secrets;
  std::shared_ptr<Metrics> metrics = std::make_shared<Metrics>();
};

/// The serving process: an engine on the real clock, with a runner, signals and reloading.
class Server {
 public:
  Server(store::Store& store, ServerOptions options);

  /// Serves until SIGTERM or SIGINT. Fails if it had to leave runs off the record, and at once if
  /// the store's file is deleted or replaced.
  Status Run();

 private:
  struct Watched {
    Reloader reloader;
    std::string project;
    /// Loaded, and waiting for a quiet moment or for the store.
    std::optional<StatusOr<ProjectPtr>> pending;
    Time pending_since;
    std::optional<Time> rejected_at;
  };

  Hooks MakeHooks();
  StatusOr<ProjectPtr> Install(ProjectFiles files);
  void Turn(Duration longest_wait);
  void WaitUntil(Time time);
  void WaitToClaim(Time time, Duration lead, Engine::Burst burst = {});
  void AwaitAwake(Time time);
  void WatchZones();
  bool Reload();
  Status Apply(Watched& watched);
  Status Stop();
  void Tell(std::string_view message);

  store::Store& store_;
  ServerOptions options_;
  runner::Console out_;
  runner::Console err_;
  io::Waker waker_;
  Signals signals_{waker_};
  store::DurableValues values_;
  std::unique_ptr<runner::Runner> runner_;
  MeteredExecutor executor_{*runner_, store_, *options_.metrics};
  Engine engine_;
  PruningThread pruning_{options_.store_address,
                         [this](std::string_view message) { Tell(message); }};
  Writers writers_;
  std::vector<Watched> watched_;
  Time zones_checked_at_;
  int warm_up_backoff_ = 0;
  int warm_ups_to_skip_ = 0;
  /// A guess, until a burst has shown it.
  Duration time_per_claim_ = absl::Microseconds(12);
  /// When claims that were written ahead last began to wait for their instant.
  Time claims_written_at_;
};

}  // namespace cronwright::engine
