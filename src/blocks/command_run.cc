#include "blocks/command_run.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "io/offload.h"

namespace cronwright::blocks {
namespace {

using expr::Value;
using io::process::Event;
using io::process::Exit;

// A script in the background may go through thousands of processes. `status` shows the latest.
constexpr int kMaxLoggedWaits = 5;
constexpr size_t kMaxOutputOnLoop = 64 << 10;

std::string InWords(const Exit& exit) {
  if (exit.signal == 0) return fmt::format("exit status {}", exit.code);
  return fmt::format("killed by signal {} ({})", exit.signal, strsignal(exit.signal));
}

// A rest's cursor has these keys.
constexpr char kLoggedOutput[] = "out";
constexpr char kLoggedErrors[] = "err";
constexpr char kLoggedEvents[] = "events";
constexpr char kHost[] = "host";

int64_t NumberIn(const Value& cursor, std::string_view key) {
  const Value* number = cursor.Find(key);
  return number ? number->ToInt().value_or(0) : 0;
}

CommandLog::Offsets OffsetsIn(const Value& cursor) {
  return {NumberIn(cursor, kLoggedOutput), NumberIn(cursor, kLoggedErrors)};
}

}  // namespace

io::Task<Status> CommandRun::Execute(io::process::Command command) {
  command_ = std::move(command);
  command_.survive = frame_.run->survive(frame_);
  CO_RETURN_IF_ERROR(co_await execution_.Start(command_));
  OpenLog({});
  if (command_.survive > absl::ZeroDuration()) BeginRest();
  co_return co_await AwaitEnd();
}

io::Task<Status> CommandRun::ExecuteOn(const std::string& host, std::string_view directory,
                                       io::process::Command command) {
  CO_ASSIGN_OR_RETURN(io::process::Command ssh, OverSsh(std::move(command), host, directory));
  remote_.emplace(frame_.run->Mask(host));
  co_return co_await Execute(std::move(ssh));
}

io::Task<Status> CommandRun::TakeUp(const cronwright::Rest::Saved& saved) {
  OpenLog(OffsetsIn(saved.cursor));
  noted_ = NumberIn(saved.cursor, kLoggedEvents);
  if (const Value* host = saved.cursor.Find(kHost)) remote_.emplace(std::string(host->AsString()));
  if (const Status status = co_await execution_.TakeUp(saved.command); !status.ok()) {
    co_return Fail(status);
  }
  execution_.NoteStored(log_->Logged());
  BeginRest();
  co_return co_await AwaitEnd();
}

void CommandRun::OpenLog(CommandLog::Offsets logged) {
  log_ = frame_.run->OpenCommandLog({std::max(rules_.limit(), OutputRules::kDefaultLimit),
                                     rules_.encoding, logged, frame_.is_look});
}

void CommandRun::BeginRest() {
  const auto cursor = [this] {
    // Progress is being written, so this is no quick command.
    execution_.Keep();
    const auto [out, err] = log_->Logged();
    Value value = Value::Object({{kLoggedOutput, Value::Number(out)},
                                 {kLoggedErrors, Value::Number(err)},
                                 {kLoggedEvents, Value::Number(noted_)}});
    if (remote_) value.Set(kHost, Value::String(remote_->host()));
    return value;
  };
  rest_ = frame_.run->BeginRest(
      frame_,
      std::make_unique<Rest::Options>(Rest::Options{
          .command = execution_.Address(),
          .cursor = cursor,
          .on_stored = [this](const Value& stored) { execution_.NoteStored(OffsetsIn(stored)); },
          .on_released = [hold = execution_.result_hold()] { hold->Release(); }}));
}

Status CommandRun::Fail(const Status& status) {
  if (absl::IsAborted(status)) frame_.run->Interrupt(std::string(MessageOf(status)));
  return status;
}

io::Task<Status> CommandRun::AwaitEnd() {
  const StatusOr<Exit> exit = co_await execution_.AwaitEnd();
  if (IsLeft()) co_return frame_.cancellation->status();
  // No supervisor holds the result.
  if (!execution_.is_kept()) rest_.reset();
  // What ssh has used says nothing of the command.
  if (!remote_ && execution_.usage())
    frame_.usage = frame_.usage.value_or(Usage()) + *execution_.usage();
  if (waits_ > 0) frame_.run->SetWaitingFor(frame_, "");
  if (exit.ok()) {
    if (exit->code != 0) background_exit_.reset();
    exit_ = background_exit_.value_or(*exit);
  }
  log_->Finish(/*may_be_cut=*/!exit.ok() || exit_.code != 0 || was_signalled_);
  if (!exit.ok() || !remote_) co_return Fail(exit.status());
  // A signal has ended ssh, not the command.
  co_return remote_->Settle(exit_.signal == 0 ? exit_.code : RemoteResult::kSshFailed,
                            execution_.captures(), rules_.limit(), log_->LastErrors());
}

void CommandRun::OnOutput(size_t stream, int64_t offset, std::string_view bytes, Time at) {
  if (remote_ && stream == 1) remote_->NoteErrors(bytes);
  log_->Append(stream == 0 ? LogKind::kStdout : LogKind::kStderr, offset, bytes, at);
}

void CommandRun::Note(int64_t event, LogKind level, std::string_view text) {
  if (event <= noted_) return;
  noted_ = event;
  log_->Note(level, text);
}

void CommandRun::OnEvent(int64_t number, Event event, std::string_view processes) {
  const auto note = [&](LogKind level, std::string_view words) {
    Note(number, level, fmt::format("{} {}", words, processes));
  };
  switch (event) {
    case Event::kDaemonsRunning:
      daemons_ = processes;
      return;
    case Event::kWaiting:
      return NoteWait(number, processes);
    case Event::kLeft:
      if (remote_) return;
      return note(LogKind::kInfo, "left running, with further output discarded:");
    case Event::kTerminated:
      was_signalled_ = true;
      return note(LogKind::kWarn, "ended with SIGTERM:");
    case Event::kKilled:
      return note(LogKind::kWarn, "killed with SIGKILL, since `stopGrace` has passed:");
    case Event::kSurvived:
      return note(LogKind::kError, "still running after SIGKILL:");
  }
}

void CommandRun::NoteWait(int64_t event, std::string_view processes) {
  frame_.run->SetWaitingFor(frame_, fmt::format("{} in the background", processes));
  const std::string daemons = std::exchange(daemons_, {});
  if (++waits_ > kMaxLoggedWaits) return;
  std::string text = fmt::format("the command has exited; waiting for {}", processes);
  if (!daemons.empty()) {
    text += fmt::format(
        ", which may be reading the output of a daemon: {}; if so, redirect the daemon's output, "
        "or set `background: leave`",
        daemons);
  }
  Note(event, LogKind::kInfo, text);
}

void CommandRun::OnBackgroundEnd(int64_t number, const Exit& exit, std::string_view process) {
  Note(number, LogKind::kWarn, fmt::format("{} in the background: {}", process, InWords(exit)));
  // Scripts end their own helpers with `kill`.
  if (exit.signal != 0) was_signalled_ = true;
  if (exit.signal != 0 || background_exit_) return;
  background_exit_ = exit;
  background_process_ = process;
}

Status CommandRun::ExitFailure() const {
  const std::string whose = background_exit_ ? fmt::format(
                                                   " from {} in the background (if that is "
                                                   "harmless, set `background: end` or `leave`)",
                                                   background_process_)
                                             : "";
  const std::string errors = log_->LastErrors();
  return Failure("{}{}{}{}", InWords(exit_), remote_ ? " on " + remote_->host() : whose,
                 errors.empty() ? "" : ": ", errors);
}

io::Task<StatusOr<Value>> CommandRun::Body() {
  const CommandOutput out("stdout", rules_, std::move(execution_.captures()[0]));
  const CommandOutput err("stderr", rules_, std::move(execution_.captures()[1]));
  const bool is_truncated = out.is_truncated() || err.is_truncated();
  if (is_truncated && rules_.cut_at) {
    log_->Note(LogKind::kInfo, fmt::format("the body has only the first {} bytes of each stream, "
                                           "as `maxOutputBytes` says",
                                           *rules_.cut_at));
  }
  const auto make = [&]() -> StatusOr<Value> {
    Value body =
        Value::Object({{"exitCode", Value::Number(exit_.code)}, {"stdout", {}}, {"stderr", {}}});
    out.AddTo(body, *frame_.run, /*adds_lines=*/true);
    err.AddTo(body, *frame_.run, /*adds_lines=*/false);
    if (is_truncated) body.Set("truncated", Value::Bool(true));
    return body;
  };
  if (out.total() + err.total() <= kMaxOutputOnLoop) co_return make();
  co_return co_await io::Compute(*frame_.cancellation, make);
}

}  // namespace cronwright::blocks
