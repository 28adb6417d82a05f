#include <cstdio>

#include <unistd.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/common.h"
#include "cli/follow.h"
#include "cli/output.h"
#include "engine/signals.h"
#include "operations/views.h"

namespace cronwright::cli {
namespace {

using operations::BackfillPlan;
using operations::BackfillRuns;
using Counts = std::map<RunStatus, int64_t>;

std::string Preview(const BackfillPlan& plan) {
  std::string preview =
      fmt::format("{}: {} to run", plan.flow.full_name(), Count(std::ssize(plan.ticks), "tick"));
  if (!plan.ticks.empty()) {
    preview +=
        fmt::format(", from {} to {}", ShowTime(plan.ticks.front().record.scheduled_at, plan.zone),
                    ShowTime(plan.ticks.back().record.scheduled_at, plan.zone));
  }
  if (plan.passed_over > 0)
    preview += fmt::format("; passing over {} that succeeded or are under way", plan.passed_over);
  if (plan.not_on_record > 0) {
    preview += fmt::format("; leaving out {} that a server has yet to catch up or record as missed",
                           plan.not_on_record);
  }
  return preview + ".";
}

void PrintPlan(const BackfillPlan& plan) {
  Table table({"TICK", "SO FAR"});
  for (const BackfillPlan::Tick& tick : plan.ticks) {
    table.Add({ShowTime(tick.record.scheduled_at, plan.zone),
               std::string(tick.was ? NameOf(*tick.was) : "no record")});
  }
  if (table.size() > 0) table.Print();
  PrintLine(Preview(plan));
}

std::string InWords(const Counts& counts) {
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [status, count] : counts)
    parts.push_back(fmt::format("{} {}", count, NameOf(status)));
  return Join(parts, ", ");
}

void DrawProgress(int64_t done, int64_t total, const Counts& counts) {
  constexpr int64_t kWidth = 30;
  const int64_t filled = kWidth * done / total;
  std::fputs(fmt::format("\r\x1b[K[{}{}] {}/{}  {}{}", std::string(filled, '#'),
                         std::string(kWidth - filled, '-'), done, total, InWords(counts),
                         done == total ? "\n" : "")
                 .c_str(),
             stderr);
}

// Ctrl-C cancels the rest; a second one stops waiting for that.
StatusOr<Counts> Await(const operations::Session& session, const std::string& flow,
                       const BackfillRuns& runs) {
  const io::Waker waker;
  const engine::Signals signals(waker);
  for (bool cancelled = false;;
       waker.Wait(absl::Milliseconds(100) + runs.count * absl::Microseconds(5))) {
    if (engine::Signals::stops() > 0 && !std::exchange(cancelled, true)) {
      RETURN_IF_ERROR(operations::CancelBackfill(session, flow, runs).status());
    }
    ASSIGN_OR_RETURN(const Counts counts,
                     store::CountBackfills(session.database, runs.flow, runs.first, runs.last));
    int64_t open = 0;
    for (const auto& [status, count] : counts) open += IsOpen(status) ? count : 0;
    if (isatty(STDERR_FILENO)) DrawProgress(runs.count - open, runs.count, counts);
    if (open == 0 || engine::Signals::stops() > 1 || engine::Signals::TakeHangUp()) return counts;
  }
}

Status Start(const Arguments& arguments, const operations::Session& session,
             const BackfillPlan& plan) {
  Remark(Preview(plan));
  ASSIGN_OR_RETURN(const BackfillRuns runs, operations::StartBackfill(session, plan));
  Counts counts;
  if (runs.count > 0) {
    counts[RunStatus::kQueued] = runs.count;
    ASSIGN_OR_RETURN(const bool served, CheckServed(session, plan.flow.project));
    if (served && !arguments.Has("--detach")) {
      ASSIGN_OR_RETURN(counts, Await(session, plan.flow.full_name(), runs));
    }
  }
  expr::Value view = operations::View(plan);
  bool all_well = true;
  for (const auto& [status, count] : counts) {
    view.Set(NameOf(status), expr::Value::Number(count));
    all_well &= IsOpen(status) || status == RunStatus::kSucceeded;
  }
  if (arguments.Has("--json")) {
    PrintJson(view);
  } else {
    PrintLine(counts.empty() ? "Nothing to do." : InWords(counts) + ".");
  }
  return all_well ? OkStatus() : QuietFailure();
}

Status Backfill(const Arguments& arguments) {
  if (arguments.Has("--cancel") == arguments.Has("--from"))
    return Invalid("give either --from or --cancel");
  ASSIGN_OR_RETURN(const OpenStore open, OpenStore::Existing(arguments));
  if (arguments.Has("--cancel")) {
    ASSIGN_OR_RETURN(const int64_t count,
                     operations::CancelBackfill(open.session(), arguments["FLOW"], std::nullopt));
    PrintLine(arguments.Has("--json") ? fmt::format(R"({{"cancelled":{}}})", count)
                                      : fmt::format("Cancelled {}.", Count(count, "run")));
    return OkStatus();
  }
  ASSIGN_OR_RETURN(
      const BackfillPlan plan,
      operations::PlanBackfill(open.session(), {.flow = arguments["FLOW"],
                                                .from = arguments["--from"],
                                                .to = arguments["--to"],
                                                .only_missed = arguments.Has("--missed"),
                                                .force = arguments.Has("--force")}));
  if (!arguments.Has("--dry-run")) return Start(arguments, open.session(), plan);
  if (arguments.Has("--json")) {
    PrintJson(operations::View(plan));
  } else {
    PrintPlan(plan);
  }
  return OkStatus();
}

}  // namespace

Command BackfillCommand() {
  return {
      .name = "backfill",
      .summary = "Run past ticks, one at a time and in order; Ctrl-C cancels the rest",
      .options = {FlowOption(),
                  {.names = "--from", .value = "TIME", .doc = "The first instant"},
                  {.names = "--to", .value = "TIME", .doc = "The last instant", .fallback = "now"},
                  {.names = "--missed", .doc = "Only ticks that were missed"},
                  {.names = "--dry-run", .doc = "List the ticks, and run none"},
                  {.names = "--force",
                   .doc = "Also ticks that succeeded, are under way or were pruned"},
                  {.names = "--detach", .doc = "Queue the ticks, and do not wait"},
                  {.names = "--cancel", .doc = "Cancel the flow's backfills that are under way"},
                  JsonOption()},
      .examples = {"backfill sync --missed --from 24h --dry-run",
                   "backfill sync --from 2027-03-01 --to \"2027-03-07 23:59\""},
      .run = Backfill};
}

}  // namespace cronwright::cli
