#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/usage.h"
#include "io/event_loop.h"
#include "io/process/channels.h"
#include "io/process/command.h"
#include "io/process/kept_command.h"
#include "io/process/kept_output.h"
#include "io/process/streams.h"

namespace cronwright::io::process {

struct Exit {
  /// After a signal, 128 plus its number, as in a shell.
  int code = 0;
  int signal = 0;
};

/// Hears what a command does. After a take-up it hears again some of what an earlier engine has:
/// offsets, and the numbers of events, tell which. Processes are named in words.
class Observer {
 public:
  virtual ~Observer() = default;

  /// `stream` is 0 for output and 1 for errors. An offset that leaps means that some was dropped.
  virtual void OnOutput(size_t stream, int64_t offset, std::string_view bytes, Time at) = 0;
  virtual void OnEvent(int64_t number, Event event, std::string_view processes) = 0;
  /// For a process that was waited for and did not succeed. Past the first 20, only for the first
  /// with an exit status.
  virtual void OnBackgroundEnd(int64_t number, const Exit& exit, std::string_view process) = 0;
  /// Asked when the cancellation has fired: whether the command is left to the next engine.
  virtual bool IsLeft() const = 0;
};

/// One command, from its start or its take-up to its end. After either has succeeded, AwaitEnd()
/// must be awaited.
class Execution {
 public:
  Execution(Observer& observer, Cancellation& cancellation)
      : observer_(observer), cancellation_(cancellation) {}
  ~Execution() { Disconnect(/*is_reusable=*/false); }

  /// Waits for its turn. `command` must outlive this object.
  Task<Status> Start(const Command& command);
  /// Goes on with a command that an earlier engine has kept. Aborted if it is gone.
  Task<Status> TakeUp(std::string_view address);

  /// Also deals with what the command leaves, as its `background` says. A cancellation sends all
  /// its descendants SIGTERM and then SIGKILL, and returns its own status. Aborted if the command
  /// was ended for want of a server. Otherwise fails only if the program never ran or its
  /// supervisor was killed.
  Task<StatusOr<Exit>> AwaitEnd();

  /// For TakeUp(). Requires that the command survives.
  std::string Address() const { return address_.Write(); }
  /// Has the supervisor take over the output and listen at the address. May be repeated.
  void Keep();
  /// The store has the address, and so much of each stream. Now the command outlives this engine.
  void NoteStored(std::array<int64_t, 2> offsets);
  bool is_kept() const { return is_kept_; }
  /// To release when the stored progress no longer has the address.
  const std::shared_ptr<ResultHold>& result_hold() const { return result_hold_; }

  /// These two are for after AwaitEnd().
  std::array<Capture, 2>& captures() { return early_.captures(); }
  const std::optional<Usage>& usage() const { return usage_; }

 private:
  Task<Status> Connect(const Command& command);
  void NoteStart();
  void OnCancel();
  Task<Status> Follow();
  void Dispatch(const Message& message, std::string_view piece);
  void DispatchOutput(const Message& message, std::string_view bytes);
  Task<Status> ExplainStop();
  Status ExplainFailure() const;
  void Disconnect(bool is_reusable);

  Observer& observer_;
  Cancellation& cancellation_;
  Channels& channels_ = EventLoop::Current().Service<Channels>();
  /// Null after a take-up.
  const Command* command_ = nullptr;
  Channels::Admission admission_;
  Alarm end_of_turn_{[this] { admission_.turn.reset(); }};
  std::unique_ptr<Channel> channel_;
  Streams streams_{cancellation_.tenant()};
  EarlyOutput early_{0};
  CommandAddress address_;
  std::shared_ptr<ResultHold> result_hold_;
  /// Fires when the command is left.
  Cancellation left_{cancellation_.tenant()};
  /// How much of each stream the observer has had.
  std::array<int64_t, 2> observed_{};
  std::optional<pid_t> pid_;
  std::optional<Message> failure_;
  std::optional<StopCause> stop_cause_;
  std::optional<Exit> exit_;
  std::optional<Usage> usage_;
  bool leaves_processes_ = false;
  bool is_kept_ = false;
  /// Whether the supervisor has answered that it keeps the command.
  bool is_held_ = false;
};

}  // namespace cronwright::io::process
