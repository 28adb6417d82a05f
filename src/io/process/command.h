#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "io/cancellation.h"
#include "io/task.h"

namespace cronwright::io::process {

struct Command {
  /// The program, which is looked up in the engine's PATH, and its arguments.
  std::vector<std::string> arguments;
  /// Set on top of the engine's environment.
  std::map<std::string, std::string, std::less<>> environment;
  /// Absolute, or from `~`, which is the HOME that the command gets.
  std::string directory;
  /// The account to run as; empty for the engine's.
  std::string user;
  std::string input;
  /// Called with each piece of output as it arrives.
  std::function<void(std::string_view)> on_stdout;
  std::function<void(std::string_view)> on_stderr;
};

struct Exit {
  /// After a signal, 128 plus its number, as in a shell.
  int code = 0;
  int signal = 0;
};

/// Runs a command and waits until its process group is gone. A cancellation sends the group SIGTERM
/// and then SIGKILL, and gives its own status. Otherwise fails only if the program never ran.
Task<StatusOr<Exit>> RunCommand(const Command& command, Cancellation& cancellation);

/// Whether the variable holds the engine's own store, key or token, which no command inherits.
bool IsPrivateVariable(std::string_view name);

}  // namespace cronwright::io::process
