#pragma once

#include <functional>
#include <string>

#include "expr/value.h"

namespace cronwright {

/// While one of these lives, its step is not in doubt: another server could go on with it. The run
/// records its progress when a rest has lasted most of a second, and at once if the server stops.
///
/// A block gets one from Run::BeginRest, and should keep it until its Execute returns, since from
/// then on the step is in doubt again. It need not wait before it goes on: the run withdraws its
/// progress before the next effect.
class Rest {
 public:
  /// What a server that takes the run up gets back, from Run::TakenUp.
  struct Saved {
    std::string command;
    expr::Value cursor;
  };

  /// Of a rest in a command. The functions are called on the event loop, and must not call the run.
  struct Options {
    /// What the next server needs to find the command that a supervisor keeps, or to end it.
    std::string command;
    /// A small value that is committed with each part of the log, and asked for just after that
    /// part was taken. It tells how much of the output is in the log.
    std::function<expr::Value()> cursor;
    /// Progress that names this rest, with this cursor, is in the store. Only while it lives.
    std::function<void(const expr::Value& cursor)> on_stored;
    /// The rest has ended and no stored progress names it, so nobody will ask for the command's
    /// result again. Called at most once, maybe after the run has ended; never if the run is left.
    std::function<void()> on_released;
  };

  virtual ~Rest() = default;
};

}  // namespace cronwright
