#pragma once

#include <memory>

#include "base/time.h"
#include "io/process/protocol.h"
#include "io/watch.h"

namespace cronwright::io::process {

/// Fits a message's value as milliseconds.
inline constexpr Duration kLongestGrace = absl::Hours(24 * 24);

/// The engine's end of the socket to one supervisor, which has one command at a time. When it is
/// destroyed, the supervisor ends a command that the store does not name, and exits.
class Channel : public ListHook {
 public:
  explicit Channel(std::unique_ptr<Watch> socket) : socket_(std::move(socket)) {}

  int fd() const { return socket_->fd(); }
  bool is_lost() const { return socket_->hung_up(); }

  /// `launch` is encoded.
  Task<Status> Start(std::string_view launch, std::span<const int> descriptors);
  /// Unavailable once the supervisor has closed its end. The cancellation ends only a wait.
  Task<Status> Receive(Message& message, Enclosures& enclosures, Cancellation& cancellation);

  /// For after the start. The supervisor reads all the time, so there is room for the little that
  /// is sent then.
  void Post(const Message& message, std::string_view piece = {},
            std::span<const int> descriptors = {});
  /// Ends the command with no more grace than `limit`.
  void StopWithin(Duration limit);

  /// Whether it has a command that has started and does not survive its server.
  bool needs_lease = false;

 private:
  Task<Status> Send(Message message, std::string_view piece, std::span<const int> descriptors = {});

  std::unique_ptr<Watch> socket_;
};

}  // namespace cronwright::io::process
