#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <sys/resource.h>
#include <sys/types.h>

#include "base/file.h"

// What the engine and its supervisor say to one another, over a socket that keeps messages whole.
namespace cronwright::io::process {

/// The supervisor's command line is this flag and the commands' limit on open files.
inline constexpr char kSupervisorFlag[] = "--supervise-commands";
inline constexpr int kSupervisorSocket = 3;

/// The soft limit on open files that this process started with.
rlim_t OriginalFileLimit();

struct Message {
  enum class Kind : int32_t {
    // From the engine. A start carries kStartDescriptors.
    kStart,
    kStop,
    // From the supervisor: for each start one kStarted, with the process id or 0, and later one
    // kEnded, with the wait status.
    kStarted,
    kEnded,
    // Before kEnded, if the program never ran; with errno.
    kCannotSwitchUser,
    kCannotEnterDirectory,
    kCannotExecute,
  };

  uint64_t job = 0;
  Kind kind = Kind::kStart;
  int32_t value = 0;
};

/// Standard input, output and error, then a file with the encoded Launch, which may be larger than
/// a message can be.
inline constexpr size_t kStartDescriptors = 4;

/// Like sendmsg and recvmsg. Receiving never blocks, and gives close-on-exec descriptors.
ssize_t SendMessage(int socket, Message message, std::span<const int> descriptors = {});
ssize_t ReceiveMessage(int socket, Message& message, std::vector<Descriptor>& descriptors);

/// No string holds a NUL.
struct Launch {
  std::string directory;
  /// Empty, or the user's id, the group's id and the supplementary groups.
  std::vector<gid_t> identity;
  std::vector<std::string> arguments;
  /// `NAME=value`, on top of the supervisor's own.
  std::vector<std::string> environment;

  std::string Encode() const;
  static Launch Decode(std::string_view encoded);
};

/// The null-terminated array that exec takes.
std::vector<char*> PointersTo(std::vector<std::string>& strings);

}  // namespace cronwright::io::process
