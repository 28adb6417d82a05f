// The `wait` block.

#include <memory>
#include <utility>

#include <absl/cleanup/cleanup.h>

#include "base/utf8.h"
#include "blocks/data/file_watch.h"
#include "blocks/groups.h"
#include "blocks/message.h"
#include "io/event_loop.h"

namespace cronwright::blocks {
namespace {

using expr::Value;
using enum SettingKind;

// What one look found. A failure in it may pass by itself; one in place of it is the flow's own.
struct Sighting {
  bool is_there = false;
  Status failure;
};

// The whole wait is one rest. Its looks are repeated by design, so they are no part of the run's
// progress, and one that is cut off is simply made again.
class WaitBlock : public Block {
 public:
  static Status Check(const Settings& settings) {
    if (settings["every"].duration() < absl::Milliseconds(10)) {
      return SettingError("every", "`every` must be at least 10ms");
    }
    const bool runs_steps = settings["process"].steps() || settings["until"];
    if (runs_steps == (settings["file"] || settings["pattern"])) {
      return SettingError(runs_steps ? "until" : "type",
                          "a wait has either `file` or `pattern`, or else `process` or `until`");
    }
    for (const char* key : {"connector", "path", "resultVar"}) {
      if (!runs_steps || !settings[key]) continue;
      return SettingError(key, fmt::format("`{}` is only for a wait for files", key));
    }
    return runs_steps ? OkStatus() : FileWatch::Wanted::Check(settings);
  }

  explicit WaitBlock(const Settings& settings)
      : process_(Hold(settings["process"].steps())),
        until_(settings["until"].optional_expr()),
        every_(settings["every"].duration()),
        fails_on_error_(settings["onError"].text() == "fail") {
    if (!until_ && !process_.steps) files_.emplace(settings);
  }

  io::Task<Status> Execute(Frame& frame) const override {
    return frame.run->dry_run() ? Plan(frame) : LookUntilThere(frame);
  }

 private:
  using Files = std::unique_ptr<FileWatch>;

  // What a wait carries from one look to the next.
  struct Vigil {
    Files files;
    Status failure;
    bool is_taken_up = false;
    bool has_looked = false;
    bool has_looked_again = false;
    bool has_warned = false;
  };

  io::Task<StatusOr<Files>> WatchFiles(const Frame& frame) const {
    if (!files_) co_return nullptr;
    co_return co_await FileWatch::Make(*files_, frame);
  }

  std::string Describe(const Files& files) const {
    if (files) return files->Describe();
    return until_ ? fmt::format("`{}`", until_->source()) : "its blocks to succeed";
  }

  io::Task<Status> Plan(Frame& frame) const {
    CO_ASSIGN_OR_RETURN(const Files files, co_await WatchFiles(frame));
    frame.run->Log(LogKind::kPlan, fmt::format("wait for {}, looking every {}", Describe(files),
                                               WriteDuration(every_)));
    if (!files) co_return co_await frame.run->Execute(process_, frame);
    files->Deliver(frame);
    co_return OkStatus();
  }

  // Thousands of its frames may last all night, so all that is large stays out of it.
  io::Task<Status> LookUntilThere(Frame& frame) const {
    Vigil vigil;
    CO_ASSIGN_OR_RETURN(vigil.files, co_await WatchFiles(frame));
    const auto rest = Begin(vigil, frame);
    const absl::Cleanup end = [&frame] { frame.run->SetWait(frame, "", {}); };
    do {
      const StatusOr<Sighting> seen =
          co_await (vigil.files ? LookAt(*vigil.files, frame) : Look(frame));
      if (seen.ok() && seen->is_there) co_return OkStatus();
      if (frame.cancellation->cancelled()) break;
      CO_RETURN_IF_ERROR(seen.status());
      if (fails_on_error_) CO_RETURN_IF_ERROR(seen->failure);
      NoteMiss(vigil, seen->failure, frame);
    } while ((co_await io::Sleep(every_, *frame.cancellation)).ok());
    co_return ExplainStop(vigil, frame);
  }

  [[gnu::noinline]] static std::unique_ptr<Rest> Begin(Vigil& vigil, Frame& frame) {
    Place& place = *frame.place;
    vigil.is_taken_up = place.state().kind() == expr::Kind::kTimestamp && !place.is_renewed();
    if (!vigil.is_taken_up) place.set_state(Value::Timestamp(Now()));
    return frame.run->BeginRest(frame, {});
  }

  [[gnu::noinline]] void NoteMiss(Vigil& vigil, const Status& failure, Frame& frame) const {
    Run& run = *frame.run;
    const bool is_first = !std::exchange(vigil.has_looked, true);
    vigil.has_looked_again = !is_first;
    if (is_first && !vigil.is_taken_up && !frame.is_look) {
      run.Log(LogKind::kInfo, fmt::format("waiting for {}, looking every {}", Describe(vigil.files),
                                          WriteDuration(every_)));
    }
    // Only a change is news, or each look would cost a commit.
    if (is_first || vigil.failure.ok() != failure.ok()) {
      run.SetWait(frame, Describe(vigil.files) + Remark(failure, run),
                  frame.place->state().AsTimestamp());
    }
    vigil.failure = failure;
    if (!failure.ok() && !frame.is_look && !std::exchange(vigil.has_warned, true)) {
      run.Log(LogKind::kWarn,
              fmt::format("a look failed, and the wait goes on: {}", MessageOf(failure)));
    }
  }

  [[gnu::noinline]] Status ExplainStop(const Vigil& vigil, const Frame& frame) const {
    const Status& stopped = frame.cancellation->status();
    const bool was_too_short = absl::IsDeadlineExceeded(stopped) && vigil.files &&
                               !vigil.has_looked_again && !vigil.is_taken_up && vigil.failure.ok();
    return {stopped.code(),
            fmt::format("{} while waiting for {}{}{}", MessageOf(stopped), Describe(vigil.files),
                        Remark(vigil.failure, *frame.run),
                        was_too_short ? "; a file counts only at a second look, so make `every` "
                                        "shorter than the timeout"
                                      : "")};
  }

  static std::string Remark(const Status& failure, const Run& run) {
    if (failure.ok()) return "";
    return fmt::format(" (a look failed: {})", Abbreviate(run.Mask(MessageOf(failure)), 300));
  }

  // Each look starts from the message as the wait found it, and only the last one changes that.
  io::Task<StatusOr<Sighting>> Look(Frame& frame) const {
    Frame look = frame;
    look.is_look = true;
    const Status status = co_await frame.run->Execute(process_, look);
    if (!status.ok()) co_return Sighting{.failure = status};
    if (until_ && look.exit == Frame::Exit::kNone) {
      CO_ASSIGN_OR_RETURN(const bool holds, co_await frame.run->EvaluateCondition(*until_, look));
      if (!holds) co_return Sighting{};
    }
    frame.Restore(look.message());
    co_return Sighting{.is_there = true};
  }

  static io::Task<StatusOr<Sighting>> LookAt(FileWatch& files, Frame& frame) {
    // Thousands may be due at once. Here each waits in a fifth of the memory that it would take in
    // the connection's own queue.
    constexpr int kLooksAtOnce = 64;
    FileConnection& connection = files.connection();
    if (connection.looks < kLooksAtOnce) {
      ++connection.looks;
    } else {
      CO_RETURN_IF_ERROR(co_await connection.next_looks.Wait(*frame.cancellation));
    }
    const absl::Cleanup pass_on = [&connection] {
      if (connection.next_looks.empty()) --connection.looks;
      connection.next_looks.WakeOne();
    };
    const StatusOr<bool> is_there = co_await files.Look(frame);
    // To try a refused password every minute would lock the account.
    if (absl::IsPermissionDenied(is_there.status()) || absl::IsUnauthenticated(is_there.status()) ||
        absl::IsInvalidArgument(is_there.status())) {
      co_return is_there.status();
    }
    if (is_there.value_or(false)) files.Deliver(frame);
    co_return Sighting{is_there.value_or(false), is_there.status()};
  }

  Part process_;
  std::optional<FileWatch::Wanted> files_;
  std::optional<expr::Program> until_;
  Duration every_;
  bool fails_on_error_;
};

}  // namespace

void AddWaitBlock(Catalog& catalog) {
  catalog.blocks.push_back(
      {"wait",
       "Waits for a file or a condition, also across restarts.",
       {{.name = "file",
         .kind = kExpr,
         .doc = "The path of a file. It counts once its size and time are the same at two looks."},
        {.name = "pattern",
         .doc = "Takes any file whose name matches, such as `*.csv` or `outbox/*.csv`. The body "
                "becomes the list of those that count, as `file-list` gives it."},
        {.name = "path",
         .kind = kExpr,
         .doc = "The folder that `pattern` starts from. Without it: `file`, or else the root."},
        {.name = "connector",
         .kind = kConnector,
         .choices = {"file", "ftp"},
         .doc = "Where the files are. Without it: the project's directory."},
        {.name = "resultVar",
         .doc =
             "The variable that takes the list of files, also for `file`, in place of the body."},
        {.name = "process",
         .kind = kSteps,
         .doc = "The blocks of one look, which must be safe to repeat. Each look has a copy of the "
                "message, and the last one's is kept."},
        {.name = "until",
         .kind = kExpr,
         .doc = "Checked after each look. Without it, the wait ends when `process` succeeds."},
        {.name = "every", .kind = kDuration, .fallback = "30s", .doc = "The time between looks."},
        {.name = "onError",
         .fallback = "continue",
         .choices = {"fail", "continue"},
         .doc = "What a look that fails does to the wait."}},
       Create<WaitBlock>,
       absl::Hours(24)});
}

}  // namespace cronwright::blocks
