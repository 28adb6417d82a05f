#pragma once

#include <memory>
#include <vector>

#include "io/process/channel.h"

namespace cronwright::io::process {

/// An event loop's supervisors. Each starts one command at a time, so a burst gets more of them.
class Channels {
 public:
  /// Waits until some supervisor has few starts under way, so that a burst of commands holds few
  /// descriptors. Replaces those that have died.
  Task<StatusOr<std::shared_ptr<Channel>>> AwaitTurn(Cancellation& cancellation);

  /// Waits for a running command to end and free its descriptors. Requires has_jobs().
  Task<Status> AwaitEnd(Cancellation& cancellation);
  bool has_jobs() const;

 private:
  /// Null if all are busy.
  StatusOr<std::shared_ptr<Channel>> FindRoom();
  void NoteProgress(Channel::Progress progress);

  WaitQueue turns_;
  WaitQueue ends_;
  std::vector<std::shared_ptr<Channel>> channels_;
};

}  // namespace cronwright::io::process
