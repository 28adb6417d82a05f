#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "base/time.h"
#include "expr/program.h"
#include "expr/value.h"
#include "io/cancellation.h"
#include "io/task.h"
#include "model/catalog.h"
#include "model/command_log.h"
#include "model/log.h"
#include "model/place.h"
#include "model/rest.h"

namespace cronwright {

struct Project;
class Run;

/// The message on its way through a list of blocks. Copying one is cheap, and makes a branch.
struct Frame {
  using Exit = EarlyExit;

  Run* run = nullptr;
  /// Fires on a timeout or a cancel. After that no failure may be caught.
  io::Cancellation* cancellation = nullptr;
  Place* place = nullptr;
  expr::Value body;
  expr::Value vars;  // a map
  /// Null but in a called flow, which has an id of its own.
  expr::Value event_id;
  Exit exit = Exit::kNone;
  int depth = 0;
  /// Within a `wait`, whose looks are no part of the run's progress and stay out of its log.
  bool is_look = false;
  /// Within a one-way call.
  bool is_one_way = false;
  /// The outermost block that the latest failure has passed through.
  std::string_view failed_block;
  /// What the commands of the step under way have used, over all its tries.
  std::optional<Usage> usage;

  Message message() const { return {body, vars, exit}; }
  void Restore(const Message& message);

  /// These two apply the rules for numbers and other values in a message.
  void SetBody(expr::Value value);
  void SetVariable(std::string_view name, expr::Value value);

  /// Not once the cancellation has fired, unless `handler` is under way already.
  bool CanCatch(const Part& handler) const {
    return !cancellation->cancelled() || place->Has(handler);
  }
  /// Sets `vars.error` for the blocks that handle `failure` on behalf of `catcher`.
  void Catch(const Status& failure, std::string_view catcher);
};

/// Immutable, and shared by all runs. Runs on the event loop, which it must never block.
class Block {
 public:
  /// What it may have done when it fails or is cut off.
  enum class Reach {
    /// Nothing. It changes the message in one go, or through its parts.
    kMessage,
    /// Some of its changes to the message.
    kPiecemeal,
    /// Printed a line.
    kLog,
    /// Anything, so it is never repeated unless the flow or a person asks.
    kOutside,
  };

  explicit Block(Reach reach = Reach::kOutside) : reach_(reach) {}
  virtual ~Block() = default;

  /// A failure gives the cause and what the other side answered; the runner adds the block's name.
  virtual io::Task<Status> Execute(Frame& frame) const = 0;

  Reach reach() const { return reach_; }
  std::span<const Part> parts() const { return parts_; }
  virtual bool fails_on_purpose() const { return false; }
  /// These two take the state that the block kept in its Place. The flow that `part` calls, and in
  /// words what the state has done, given that `open` of its passes have not finished.
  virtual const Flow* Callee(const Part& part, const expr::Value& /*state*/,
                             const Project& /*project*/) const {
    return part.flow;
  }
  virtual std::string DescribeDone(const expr::Value& /*state*/, size_t /*open*/) const {
    return "";
  }

 protected:
  /// Declares the next part. A block that has parts must be able to go on within them; see Place.
  Part Hold(Steps steps, Part::Role role = Part::Role::kPlain, const Flow* flow = nullptr);
  Part HoldCall(const Flow* flow, Part::Role role = Part::Role::kPlain) {
    return Hold(nullptr, role, flow);
  }

 private:
  Reach reach_;
  std::vector<Part> parts_;
};

/// Where a stored value lives within its project.
struct ValueAddress {
  std::string store;
  std::string key;
  /// False: in this process's memory, apart from the durable ones.
  bool durable = true;
};

/// What a block can ask of the run that it is part of. All text that is logged or printed, and
/// every failure's message, is masked for secrets.
class Run {
 public:
  enum class Stream { kStdout, kStderr };

  virtual ~Run() = default;

  virtual const Project& project() const = 0;
  virtual const Flow& flow() const = 0;
  virtual std::string id() const = 0;
  virtual Time fire_at() const = 0;
  virtual const std::string& correlation_id() const = 0;

  /// If set, a block that would act on the outside logs a LogKind::kPlan line in its place.
  virtual bool dry_run() const = 0;

  /// Fires when the engine must be rid of the run, and not on a cancel or a timeout. It bounds
  /// work that cleans up after those.
  virtual io::Cancellation& interruption() = 0;

  /// Moves to another thread if the expression proves costly. A failure quotes the expression.
  virtual io::Task<StatusOr<expr::Value>> Evaluate(const expr::Program& program,
                                                   const Frame& frame) = 0;
  /// For a result that only goes back into the message, and so may hold withheld values.
  virtual io::Task<StatusOr<expr::Value>> EvaluateToKeep(const expr::Program& program,
                                                         const Frame& frame) = 0;
  /// Strings as they are, anything else as JSON.
  io::Task<StatusOr<std::string>> EvaluateText(const expr::Program& program, const Frame& frame);
  /// Fails for anything but a bool.
  io::Task<StatusOr<bool>> EvaluateCondition(const expr::Program& program, const Frame& frame);

  /// Runs blocks with their timeouts and retries, until one fails or sets `frame.exit`. Checks for
  /// cancellation, and now and then lets other runs go first, even when there are no blocks.
  /// `pass` tells the runs of one part apart, if there can be several at once.
  virtual io::Task<Status> Execute(const Part& part, Frame& frame, int64_t pass) = 0;
  io::Task<Status> Execute(const Part& part, Frame& frame) { return Execute(part, frame, 0); }

  /// Runs another flow, with its `error` path and `timeout`, under a new event id.
  virtual io::Task<Status> Call(const Part& part, const Flow& flow, Frame& frame) = 0;
  /// The same without waiting. The run ends only after it does; its failure is only logged.
  /// It waits only for room among the run's other such calls.
  virtual io::Task<Status> CallOneWay(const Flow& flow, Frame frame) = 0;

  /// A rest that another server, or a further attempt, sleeps only the remainder of.
  virtual io::Task<Status> Sleep(Duration duration, const Frame& frame) = 0;
  /// At most one at a time for a step. Null in a look, which is not kept. Only a command has
  /// `options`.
  virtual std::unique_ptr<Rest> BeginRest(const Frame& frame,
                                          std::unique_ptr<Rest::Options> options) = 0;
  /// Set until BeginRest if an earlier server left this step at rest. Its block is then executed
  /// even if the cancellation has fired.
  virtual const Rest::Saved* TakenUp(const Frame& frame) = 0;
  /// How long a command of this step may outlive its server; zero for not at all.
  virtual Duration survive(const Frame& frame) const = 0;
  /// Whether the cancellation means that the next server goes on, so that nothing must be ended.
  virtual bool is_left() const = 0;
  /// Ends the whole run as interrupted.
  virtual void Interrupt(const std::string& reason) = 0;

  /// Adds to the run's log, which is bounded.
  virtual void Log(LogKind kind, std::string_view text) = 0;
  virtual std::unique_ptr<CommandLog> OpenCommandLog(CommandLog::Options options) = 0;
  /// Says in words what the block at `frame` waits for. Empty text says that it no longer does.
  virtual void SetWaitingFor(const Frame& frame, std::string_view what) = 0;
  /// The same for a `wait`, whose time from `since` on does not count as the run's work.
  virtual void SetWait(const Frame& frame, std::string_view what, Time since) = 0;
  /// Writes one line to the engine's own output, without blocking.
  virtual void Print(Stream stream, std::string_view line) = 0;
  /// `text` as it may be shown: without secrets, a terminal's escapes or a meter's old states.
  virtual std::string Mask(std::string_view text) const = 0;
  /// `text`, which was cut short, less the start of a secret at its end. Thread-safe.
  virtual std::string_view WithoutCutSecret(std::string_view text) const = 0;

  /// The connection that the connector's type makes. Fails if the run may not read its secrets.
  virtual StatusOr<std::shared_ptr<Connection>> Connect(const Connector& connector) = 0;
  template <typename T>
  StatusOr<std::shared_ptr<T>> ConnectAs(const Connector& connector) {
    ASSIGN_OR_RETURN(std::shared_ptr<Connection> connection, Connect(connector));
    return std::static_pointer_cast<T>(std::move(connection));
  }

  /// Stored values. Writing nothing deletes. The run keeps test runs' writes to itself.
  virtual io::Task<StatusOr<std::optional<expr::Value>>> ReadValue(ValueAddress address,
                                                                   const Frame& frame) = 0;
  virtual io::Task<Status> WriteValue(ValueAddress address, std::optional<expr::Value> value,
                                      std::optional<Duration> time_to_live, const Frame& frame) = 0;
};

}  // namespace cronwright
