#pragma once

#include <chrono>
#include <string>
#include <utility>
#include <vector>

#include <absl/container/inlined_vector.h>
#include <boost/intrusive/list.hpp>

#include "model/executor.h"
#include "runner/masker.h"
#include "runner/run_log.h"
#include "runner/run_secrets.h"

namespace cronwright::runner {

class OutputLog;
struct Surroundings;

/// Lives in the coroutine that runs the step, and so takes no allocation.
struct RunningStep
    : boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>> {
  const std::string* label = nullptr;
  Time began;
  int depth = 0;
};

/// Gathers what a run has to say between two of its reports. Text comes to it masked.
class RunReporter {
 public:
  RunReporter(RunId id, const Masker& masker, const Surroundings& surroundings)
      : id_(id), secrets_(masker), surroundings_(surroundings) {}

  const Masker& masker() const { return secrets_.masker(); }
  RunSecrets& secrets() { return secrets_; }
  /// Of the commands that are running.
  std::vector<OutputLog*>& outputs() { return outputs_; }

  RunLog& log() { return log_; }

  void Add(LogEntry entry);
  /// Reports show it as under way until it is destroyed.
  void BeginStep(RunningStep& step);
  /// Also prints a plan, and in a test run a command's output.
  void Log(LogKind kind, std::string text, Time at = Now());
  /// Also prints it in a test run, on standard error.
  void Remark(LogKind level, std::string text);
  /// Empty text ends the wait of `waiter`.
  void SetWaitingFor(const void* waiter, std::string what);
  /// These two are for `wait` blocks. Waits that overlap count once.
  void BeginWait(const void* waiter, Time since);
  void EndWait(const void* waiter);
  /// The time in those that have ended.
  Duration waited() const { return waited_; }
  void set_waited(Duration waited) { waited_ = waited; }

  /// Asks for a report, unless one is due already.
  void NoteNews();
  /// Adds all that has changed since the last report.
  void Fill(Report& report);

 private:
  void FillWaitingFor(Report& report);
  void FillTail(Report& report);

  const RunId id_;
  RunSecrets secrets_;
  const Surroundings& surroundings_;
  RunLog log_;
  std::vector<OutputLog*> outputs_;
  boost::intrusive::list<RunningStep, boost::intrusive::constant_time_size<false>> running_;
  std::vector<std::pair<const void*, std::string>> waits_;
  absl::InlinedVector<const void*, 1> waiters_;
  Time waiting_since_;
  Duration waited_;
  Waits reported_waits_;
  /// Hashes of the texts, which are not worth keeping for as long as a run may wait.
  size_t reported_waiting_for_ = 0;
  size_t reported_tail_ = 0;
  std::chrono::steady_clock::time_point next_tail_at_;
  bool has_news_ = false;
};

}  // namespace cronwright::runner
