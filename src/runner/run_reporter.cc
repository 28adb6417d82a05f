#include "runner/run_reporter.h"

#include <algorithm>

#include "base/utf8.h"
#include "runner/flow_run.h"
#include "runner/output_log.h"

namespace cronwright::runner {
namespace {

constexpr size_t kMaxWaitingForBytes = 500;
constexpr size_t kMaxRunningSteps = 100;
// The store rewrites the whole tail each time, so a large one is reported less often.
constexpr auto kTimePerTailByte = std::chrono::microseconds(15);

// Returns whether `text` is another than the one that `hash` was of.
bool UpdateHash(size_t& hash, const std::string& text) {
  const size_t old = std::exchange(hash, text.empty() ? 0 : std::hash<std::string>()(text));
  return hash != old;
}

}  // namespace

void RunReporter::Add(LogEntry entry) {
  log_.Add(std::move(entry));
  NoteNews();
}

void RunReporter::BeginStep(RunningStep& step) {
  running_.push_back(step);
  NoteNews();
}

void RunReporter::Log(LogKind kind, std::string text, Time at) {
  if (kind == LogKind::kPlan) {
    surroundings_.out->Print("[dry run] " + text);
  } else if (surroundings_.echo_output && (kind == LogKind::kStdout || kind == LogKind::kStderr)) {
    surroundings_.out->Print(text);
  }
  Add({.at = at, .kind = kind, .text = std::move(text)});
}

void RunReporter::Remark(LogKind level, std::string text) {
  if (surroundings_.echo_output) surroundings_.err->Print(text);
  Log(level, std::move(text));
}

void RunReporter::SetWaitingFor(const void* waiter, std::string what) {
  std::erase_if(waits_, [waiter](const auto& wait) { return wait.first == waiter; });
  if (!what.empty()) waits_.emplace_back(waiter, std::move(what));
  NoteNews();
}

void RunReporter::BeginWait(const void* waiter, Time since) {
  if (waiters_.empty()) waiting_since_ = since;
  if (std::ranges::find(waiters_, waiter) == waiters_.end()) waiters_.push_back(waiter);
  NoteNews();
}

void RunReporter::EndWait(const void* waiter) {
  const auto found = std::ranges::find(waiters_, waiter);
  if (found == waiters_.end()) return;
  waiters_.erase(found);
  if (!waiters_.empty()) return;
  waited_ += Now() - waiting_since_;
  NoteNews();
}

void RunReporter::NoteNews() {
  if (!std::exchange(has_news_, true)) surroundings_.on_log(id_);
}

void RunReporter::Fill(Report& report) {
  for (OutputLog* output : outputs_) output->CatchUp();
  report.log = log_.Take(report.outcome.has_value());
  if (report.outcome) {
    report.outcome->waited = waited_;
    if (waited_ != reported_waits_.total) report.waits = Waits{waited_};
    return;
  }
  has_news_ = false;
  FillWaitingFor(report);
  FillTail(report);
}

void RunReporter::FillWaitingFor(Report& report) {
  std::string all;
  for (const auto& [waiter, what] : waits_) all += (all.empty() ? "" : "; ") + what;
  all = ToValidUtf8(Abbreviate(all, kMaxWaitingForBytes));
  const Waits waits{waited_, !waiters_.empty()};
  if (waits != reported_waits_) report.waits = reported_waits_ = waits;
  if (UpdateHash(reported_waiting_for_, all) || report.waits) report.waiting_for = std::move(all);
}

void RunReporter::FillTail(Report& report) {
  const auto now = std::chrono::steady_clock::now();
  // New lines cannot wait for it: one that was unfinished would show twice.
  if (now < next_tail_at_ && report.log.empty()) return NoteNews();
  std::string tail = log_.Newest();
  for (const OutputLog* output : outputs_) output->AppendUnfinished(tail);
  size_t steps = 0;
  for (const RunningStep& step : running_) {
    if (++steps > kMaxRunningSteps) break;
    AppendLogEntry(
        {.at = step.began, .kind = LogKind::kStepRunning, .text = *step.label, .depth = step.depth},
        tail);
  }
  if (!UpdateHash(reported_tail_, tail)) return;
  next_tail_at_ = now + kTimePerTailByte * std::ssize(tail);
  report.log_tail = std::move(tail);
}

}  // namespace cronwright::runner
