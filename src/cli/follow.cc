#include "cli/follow.h"

#include <algorithm>
#include <cstdio>

#include <absl/time/clock.h>

#include "base/text.h"
#include "cli/output.h"
#include "operations/control.h"
#include "operations/history.h"
#include "operations/names.h"
#include "operations/times.h"
#include "operations/views.h"

namespace cronwright::cli {
namespace {

void PrintEntry(const LogEntry& entry, LogStyle style, absl::TimeZone zone) {
  if (style == LogStyle::kJson) return PrintJson(operations::View(entry));
  const std::string when = absl::FormatTime("%H:%M:%E3S", entry.at, zone);
  if (entry.is_step()) {
    return PrintLine(fmt::format("{} step   {}{} ({} in {})", when,
                                 std::string(2 * entry.depth, ' '), Printable(entry.text),
                                 NameOf(entry.kind), ShowDuration(entry.duration)));
  }
  for (std::string_view line : Split(entry.text, '\n')) {
    PrintLine(fmt::format("{} {:6} {}", when, NameOf(entry.kind), Printable(line)));
  }
}

}  // namespace

void Nap() {
  std::fflush(stdout);
  absl::SleepFor(absl::Milliseconds(50));
}

StatusOr<store::NamedRecord> PrintLog(const operations::Session& session, RunId id, LogStyle style,
                                      bool until_end) {
  for (int sequence = 0;; Nap()) {
    // The record is read first, since a log is whole by the time that its record has ended.
    ASSIGN_OR_RETURN(auto record, store::FindRun(session.database, id));
    if (!record) return Failure("the run's record has been pruned");
    if (style != LogStyle::kNone) {
      ASSIGN_OR_RETURN(const store::LogPage page, store::ReadLog(session.database, id, sequence));
      ASSIGN_OR_RETURN(const absl::TimeZone zone, operations::ZoneOf(session, record->flow_id));
      for (const LogEntry& entry : page.entries) PrintEntry(entry, style, zone);
      sequence = page.next_sequence;
    }
    if (!until_end || !IsOpen(record->status)) return *std::move(record);
  }
}

StatusOr<store::NamedRecord> AwaitLastAttempt(const operations::Session& session, RunId id,
                                              LogStyle style) {
  while (true) {
    ASSIGN_OR_RETURN(store::NamedRecord record, PrintLog(session, id, style, /*until_end=*/true));
    if (record.status == RunStatus::kSucceeded) return record;
    // Only the leader knows whether another attempt is to follow.
    while (store::AwaitsLeader(session.database, record).value_or(false) &&
           operations::IsServed(session, record.project).value_or(false)) {
      Nap();
    }
    ASSIGN_OR_RETURN(const auto attempts, operations::AttemptsOf(session, record));
    const auto next = std::ranges::find(attempts, record.attempt + 1, &Record::attempt);
    if (next == attempts.end()) return record;
    Remark(Summary(session, record) + "; another attempt follows");
    id = next->id;
  }
}

std::string Summary(const operations::Session& session, const store::NamedRecord& record) {
  const auto zone = operations::ZoneOf(session, record.flow_id).value_or(absl::UTCTimeZone());
  std::string summary =
      fmt::format("Run {} of {}/{} for {} {}{}", operations::ShortId(session, record.id),
                  record.project, record.flow, ShowTime(record.scheduled_at, zone),
                  IsOpen(record.status) ? "is " : "", NameOf(record.status));
  if (record.started_at && record.finished_at) {
    summary += " after " + ShowDuration(*record.finished_at - *record.started_at);
  }
  return record.reason.empty() ? summary : summary + ": " + Printable(record.reason);
}

}  // namespace cronwright::cli
