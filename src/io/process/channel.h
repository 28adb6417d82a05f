#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "io/process/protocol.h"
#include "io/watch.h"

namespace cronwright::io::process {

/// The engine's end of the socket to a supervisor. Destroying it waits for the supervisor, which
/// first ends whatever still runs.
class Channel {
 public:
  /// One command, and what has been heard of it.
  struct Job {
    /// Encoded.
    std::string launch;
    /// As a start carries them; closed once they are sent.
    std::vector<Descriptor> descriptors;
    uint64_t id = 0;
    std::optional<pid_t> pid;
    std::optional<Message> failure;
    std::optional<int> wait_status;
    WaitQueue news;
  };

  enum class Progress { kStarted, kEnded };
  using OnProgress = std::function<void(Progress)>;

  /// Starts a supervisor. `on_progress` hears of each of its jobs.
  static StatusOr<std::shared_ptr<Channel>> Open(OnProgress on_progress);

  Channel(std::unique_ptr<Watch> socket, pid_t supervisor, OnProgress on_progress);
  ~Channel();

  bool is_lost() const { return lost_.cancelled() || socket_->hung_up(); }
  bool has_jobs() const { return !jobs_.empty(); }
  /// How many jobs have no process yet.
  int starting() const { return starting_; }

  /// Starts the command and waits for its process group to end, which a cancellation brings about.
  Task<Status> Run(Job& job, Cancellation& cancellation);

 private:
  Task<Status> Send(Message message, std::string_view piece = {},
                    std::span<const Descriptor> descriptors = {});
  Task<Status> Start(Job& job);
  Task<Status> Supervise(Job& job, Cancellation& cancellation);
  Task<Status> Listen();
  void Dispatch(const Message& message);

  std::unique_ptr<Watch> socket_;
  pid_t supervisor_;
  OnProgress on_progress_;
  std::map<uint64_t, Job*> jobs_;
  uint64_t last_job_ = 0;
  int starting_ = 0;
  Cancellation lost_;
  bool is_listening_ = false;
  TaskGroup listener_;
};

}  // namespace cronwright::io::process
