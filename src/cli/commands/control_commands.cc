#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/common.h"
#include "cli/follow.h"
#include "cli/follow_backfill.h"

namespace cronwright::cli {
namespace {

Status FollowQueued(const Invocation& invocation, const Fields& queued) {
  const std::string id = queued.Text("id");
  ASSIGN_OR_RETURN(Fields progress, ProgressOf(invocation, id));
  if (!progress.Flag("served")) RemarkUnserved(queued.Text("project"));
  // Alone on its line, the id is easy for a script to take.
  if (!invocation.arguments().Has("--wait")) return invocation.PrintReply(queued, id);
  const LogStyle style = invocation.json() ? LogStyle::kNone : LogStyle::kText;
  ASSIGN_OR_RETURN(progress, AwaitLastAttempt(invocation, id, style));
  const Fields run = progress.Object("run");
  RETURN_IF_ERROR(invocation.PrintReply(run, Summary(progress)));
  return StatusOf(run) == RunStatus::kSucceeded ? OkStatus() : QuietFailure();
}

Status QueueRun(Invocation& invocation) {
  ASSIGN_OR_RETURN(const Fields queued, invocation.Call());
  if (queued.Flag("repeated")) Remark("Nothing new starts: that key has this run already.");
  if (!queued.Has("downstream")) return FollowQueued(invocation, queued);
  const Fields below = queued.Object("downstream");
  if (invocation.arguments().Has("--dry-run")) return PrintBackfillPlans(invocation, below);
  RemarkBackfill(below);
  Status status = FollowQueued(invocation, queued);
  if (invocation.arguments().Has("--wait") && below.Has("runs")) {
    status.Update(FollowBackfill(invocation, below, /*waits=*/true));
  }
  return status;
}

Status CancelRun(Invocation& invocation) {
  constexpr int kNapsForTheEnd = 200;
  ASSIGN_OR_RETURN(const Fields cancelled, invocation.Call());
  for (int naps = 0;; ++naps, Nap()) {
    ASSIGN_OR_RETURN(const Fields progress, ProgressOf(invocation, cancelled.Text("id")));
    const Fields run = progress.Object("run");
    const bool is_open = IsOpen(StatusOf(run));
    if (is_open && progress.Flag("served") && naps < kNapsForTheEnd) continue;
    return invocation.PrintReply(
        run, Summary(progress) + (is_open ? ", and has been told to stop" : ""));
  }
}

Status ChangeFlows(const Invocation& invocation, const char* verb) {
  ASSIGN_OR_RETURN(const Fields reply, invocation.Call());
  const std::vector<std::string> flows = reply.Texts("changed");
  if (flows.empty()) return invocation.PrintReply(reply, "Nothing changed.");
  return invocation.PrintReply(
      reply,
      fmt::format("{} {}.", verb,
                  flows.size() > 5 ? Count(std::ssize(flows), "flow") : ListInWords(flows, "and")));
}

Status PauseFlows(Invocation& invocation) { return ChangeFlows(invocation, "Paused"); }
Status ResumeFlows(Invocation& invocation) { return ChangeFlows(invocation, "Resumed"); }

}  // namespace

std::vector<Command> ControlCommands() {
  const Option wait{.names = "--wait", .doc = "Print its log, and exit with 1 unless it succeeds"};
  return {
      {.name = "trigger",
       .operation = "triggerFlow",
       .summary = "Start a recorded run now, and print its id",
       .options = {wait, JsonOption()},
       .examples = {"trigger backup --wait", R"(trigger digest --data '{"to": "ops"}')"},
       .invoke = QueueRun},
      {.name = "retry",
       .operation = "retryRun",
       .options = {wait, JsonOption()},
       .examples = {"retry 79b97f4a7c15 --resume --wait",
                    "retry 79b97f4a7c15 --downstream --dry-run"},
       .invoke = QueueRun},
      {.name = "cancel",
       .operation = "cancelRun",
       .options = {JsonOption()},
       .examples = {"cancel 79b97f4a7c15"},
       .invoke = CancelRun},
      {.name = "pause",
       .operation = "pauseFlow",
       .options = {JsonOption()},
       .examples = {"pause backup --until 2h --reason \"database upgrade\"", "pause 'reports/*'"},
       .invoke = PauseFlows},
      {.name = "resume",
       .operation = "resumeFlow",
       .options = {JsonOption()},
       .examples = {"resume backup"},
       .invoke = ResumeFlows}};
}

}  // namespace cronwright::cli
