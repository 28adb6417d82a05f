#include "operations/reports/flow_list.h"

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include <re2/re2.h>

#include "base/instants.h"
#include "base/text.h"
#include "operations/names.h"
#include "operations/reports/flow_problems.h"
#include "operations/reports/project_problems.h"
#include "operations/reports/setup_problems.h"
#include "store/runs/history.h"

namespace cronwright::operations {
namespace {

constexpr size_t kRecentTicks = 20;

StatusOr<store::FlowFilter> ReadState(std::string_view name) {
  using enum store::FlowFilter;
  if (name.empty()) return kAny;
  if (name == "problem") return kTroubled;
  if (name == "paused") return kPaused;
  if (name == "busy") return kBusy;
  if (name == "unscheduled") return kUnscheduled;
  return Invalid("unknown state \"{}\"; use problem, paused, busy or unscheduled", name);
}

// RE2 knows the cases of letters in every script.
std::deque<RE2> WordsOf(std::string_view search) {
  RE2::Options options(RE2::Quiet);
  options.set_literal(true);
  options.set_case_sensitive(false);
  std::deque<RE2> words;
  for (const std::string_view word : Split(search, ' ')) {
    if (!word.empty()) words.emplace_back(std::string(word), options);
  }
  return words;
}

bool HoldsAll(const store::FlowName& flow, const std::deque<RE2>& words) {
  const std::string name = flow.project + "/" + flow.name;
  return std::ranges::all_of(words, [&](const RE2& word) { return RE2::PartialMatch(name, word); });
}

// With a rejection, the last good version runs on.
bool StopsFlows(const Problem& problem) { return IsOutage(problem) || problem.cause == "error"; }

// A flow's own health knows nothing of its project's server, or of how the flow is set up.
Status AddFlowsHeldUp(const Session& session, std::vector<store::FlowName>& names) {
  ASSIGN_OR_RETURN(const auto projects, store::ListProjects(session.database));
  ASSIGN_OR_RETURN(const std::vector<Problem> of_projects, ListProjectProblems(session, projects));
  ASSIGN_OR_RETURN(const std::vector<Problem> of_setup, ListSetupProblems(session));
  std::set<std::pair<std::string_view, std::string_view>> held;
  for (const Problem& problem : of_setup) held.emplace(problem.project, problem.flow);
  for (const Problem& problem : of_projects) {
    if (StopsFlows(problem)) held.emplace(problem.project, "");
  }
  if (held.empty()) return OkStatus();
  std::set<FlowId> known;
  for (const store::FlowName& flow : names) known.insert(flow.id);
  ASSIGN_OR_RETURN(auto all, store::ListFlowNames(session.database, store::FlowFilter::kAny));
  for (store::FlowName& flow : all) {
    const bool is_held =
        held.contains({flow.project, ""}) || held.contains({flow.project, flow.name});
    if (is_held && !known.contains(flow.id)) names.push_back(std::move(flow));
  }
  return OkStatus();
}

std::vector<store::Tick> LastDueTicks(const StoredFlow& flow, const std::vector<Period>& periods,
                                      Time now) {
  std::vector<store::Tick> ticks;
  for (const Period& period : periods) {
    if (period.flow_id != flow.id) continue;
    const Time after = std::max(period.span.from, flow.pruned_through.value_or(period.span.from));
    std::optional<Time> tick = JustAfter(std::min(period.span.until, now));
    for (size_t i = 0; i < kRecentTicks; ++i) {
      tick = period.timetable.Previous(*tick);
      if (!tick || *tick <= after) break;
      ticks.emplace_back(*tick, period.entry_id);
    }
  }
  std::ranges::sort(ticks);
  if (ticks.size() > kRecentTicks) ticks.erase(ticks.begin(), ticks.end() - kRecentTicks);
  return ticks;
}

FlowStatus StatusOf(const StoredFlow& flow, const store::FlowFacts& facts,
                    const std::vector<store::OpenCount>& open, Time now) {
  FlowStatus status{.flow = flow};
  for (const Period& period : facts.periods) {
    if (period.flow_id == flow.id && period.span.is_open()) status.Add(period.timetable, now);
  }
  for (const Pause& pause : facts.pauses) {
    if (pause.flow_id == flow.id && pause.span.until > now) status.pause = pause;
  }
  for (const store::OpenCount& count : open) {
    if (count.flow == flow.id) status.Add(count);
  }
  return status;
}

// Ticks that have no record of their own may lie inside a stretch.
Status FillFromStretches(store::Store& database, const std::vector<store::Tick>& ticks,
                         FlowRow& row) {
  const auto gap = std::ranges::find_if(row.recent, [](const auto& tick) { return !tick.record; });
  if (gap == row.recent.end()) return OkStatus();
  ASSIGN_OR_RETURN(const std::vector<Record> stretches,
                   store::ListStretches(database, row.status.flow.id, gap->instant));
  for (const Record& stretch : stretches) {
    const Span span{JustBefore(stretch.scheduled_at), stretch.last_instant()};
    for (size_t i = 0; i < ticks.size(); ++i) {
      std::optional<Record>& record = row.recent[i].record;
      const auto [instant, entry] = ticks[i];
      if (!record && entry == stretch.entry_id && span.Contains(instant)) record = stretch;
    }
  }
  return OkStatus();
}

StatusOr<std::vector<FlowRow>> RowsOf(store::Store& database, const store::FlowFacts& facts) {
  const Time now = database.Now();
  std::vector<std::vector<store::Tick>> ticks_by_row;
  std::vector<store::Tick> all_ticks;
  for (const StoredFlow& flow : facts.flows) {
    const auto& ticks = ticks_by_row.emplace_back(LastDueTicks(flow, facts.periods, now));
    all_ticks.insert(all_ticks.end(), ticks.begin(), ticks.end());
  }
  // In the order of the index, where neighbours share a page.
  std::ranges::sort(all_ticks);
  ASSIGN_OR_RETURN(const std::vector<Record> records, store::ListRecordsAt(database, all_ticks));
  std::map<store::Tick, const Record*> latest;
  for (const Record& record : records) {
    const Record*& known = latest[{record.scheduled_at, record.entry_id}];
    if (!known || known->attempt < record.attempt) known = &record;
  }

  ASSIGN_OR_RETURN(const std::vector<store::OpenCount> open, store::CountOpenRuns(database));
  std::vector<FlowRow> rows;
  for (size_t i = 0; i < facts.flows.size(); ++i) {
    FlowRow& row = rows.emplace_back(FlowRow{StatusOf(facts.flows[i], facts, open, now)});
    for (const store::Tick& tick : ticks_by_row[i]) {
      const Record* record = latest[tick];
      row.recent.push_back({tick.first, record ? std::optional(*record) : std::nullopt});
    }
    RETURN_IF_ERROR(FillFromStretches(database, ticks_by_row[i], row));
  }
  std::vector<FlowStatus*> statuses;
  statuses.reserve(rows.size());
  for (FlowRow& row : rows) statuses.push_back(&row.status);
  RETURN_IF_ERROR(CountAddedSchedules(database, statuses));
  RETURN_IF_ERROR(MarkWebhooks(database, statuses));
  return rows;
}

}  // namespace

StatusOr<FlowMatches> MatchFlows(const Session& session, const FlowQuery& query) {
  ASSIGN_OR_RETURN(const store::FlowFilter state, ReadState(query.state));
  if (!query.project.empty()) RETURN_IF_ERROR(ProjectNamed(session, query.project).status());
  ASSIGN_OR_RETURN(std::vector<store::FlowName> names,
                   store::ListFlowNames(session.database, state));
  if (state == store::FlowFilter::kTroubled) RETURN_IF_ERROR(AddFlowsHeldUp(session, names));
  const std::deque<RE2> words = WordsOf(query.search);
  std::erase_if(names, [&](const store::FlowName& flow) {
    return (!query.project.empty() && flow.project != query.project) ||
           !session.actor.May(Role::kViewer, flow.project) ||
           (!words.empty() && !HoldsAll(flow, words));
  });
  FlowMatches matches{.total = std::ssize(names)};

  const size_t slash = query.after.find('/');
  const std::pair after(query.after.substr(0, slash), query.after.substr(slash + 1));
  std::erase_if(names, [&](const store::FlowName& flow) {
    return std::tie(flow.project, flow.name) <= std::tie(after.first, after.second);
  });
  if (std::ssize(names) > query.limit) {
    std::ranges::partial_sort(names, names.begin() + query.limit);
    names.resize(query.limit);
    matches.next = names.back().project + "/" + names.back().name;
  }
  std::vector<FlowId> ids;
  ids.reserve(names.size());
  for (const store::FlowName& flow : names) ids.push_back(flow.id);
  ASSIGN_OR_RETURN(matches.facts, store::ReadFlowFacts(session.database, ids));
  return matches;
}

StatusOr<FlowPage> ListFlows(const Session& session, const FlowQuery& query) {
  ASSIGN_OR_RETURN(const FlowMatches matches, MatchFlows(session, query));
  ASSIGN_OR_RETURN(std::vector<FlowRow> rows, RowsOf(session.database, matches.facts));
  return FlowPage{std::move(rows), matches.total, matches.next};
}

StatusOr<FlowRow> GetFlow(const Session& session, std::string_view name) {
  ASSIGN_OR_RETURN(const StoredFlow flow, FlowNamed(session, name));
  ASSIGN_OR_RETURN(store::FlowFacts facts, store::ReadFlowFacts(session.database, {&flow.id, 1}));
  facts.flows = {flow};
  ASSIGN_OR_RETURN(std::vector<FlowRow> rows, RowsOf(session.database, facts));
  return std::move(rows.front());
}

StatusOr<std::vector<Problem>> ListProblemsOf(const Session& session, const FlowStatus& status) {
  const StoredFlow& flow = status.flow;
  if (!flow.deployed) return std::vector<Problem>();
  ASSIGN_OR_RETURN(const store::StoredProject project, ProjectNamed(session, flow.project));
  ASSIGN_OR_RETURN(std::vector<Problem> problems, ListProjectProblems(session, {&project, 1}));
  std::erase_if(problems, [](const Problem& problem) { return !StopsFlows(problem); });
  RETURN_IF_ERROR(AddFlowProblems(session.database, status, session.database.Now(), problems));
  ASSIGN_OR_RETURN(std::vector<Problem> of_setup, ListSetupProblems(session));
  for (Problem& problem : of_setup) {
    if (problem.project == flow.project && problem.flow == flow.name) {
      problems.push_back(std::move(problem));
    }
  }
  return problems;
}

}  // namespace cronwright::operations
