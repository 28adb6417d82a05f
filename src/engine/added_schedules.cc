#include "engine/added_schedules.h"

#include "store/schedules/due_schedules.h"

namespace cronwright::engine {
namespace {

using scheduler::Scheduler;

Status DeliverScheduleNews(store::Store& store, Projects projects) {
  std::vector<Scheduler*> askers;
  std::vector<std::pair<std::string, int64_t>> seen;
  for (ServedProject* project : projects) {
    Scheduler* scheduler = project->scheduler();
    if (!scheduler || scheduler->schedule_revision() >= project->schedule_revision()) continue;
    askers.push_back(scheduler);
    seen.emplace_back(project->name(), scheduler->schedule_revision());
  }
  ASSIGN_OR_RETURN(std::vector<ScheduleNews> news, store::ReadScheduleNews(store, seen));
  for (size_t i = 0; i < news.size(); ++i) askers[i]->Observe(std::move(news[i]));
  return OkStatus();
}

Status TellOfFailing(store::Store& store, Projects projects) {
  std::vector<Scheduler*> askers;
  std::vector<FlowId> flows;
  for (ServedProject* project : projects) {
    Scheduler* scheduler = project->scheduler();
    if (!scheduler) continue;
    flows.insert(flows.end(), scheduler->AskForFailing().begin(), scheduler->AskForFailing().end());
    askers.resize(flows.size(), scheduler);
  }
  ASSIGN_OR_RETURN(const auto answers, store::ReadFailingSchedules(store, flows));
  for (size_t i = 0; i < answers.size(); ++i) askers[i]->Answer(answers[i]);
  return OkStatus();
}

Status PageInDue(store::Store& store, Projects projects, Time now, size_t batch) {
  std::vector<Scheduler*> askers;
  std::vector<DueQuestion> questions;
  for (ServedProject* project : projects) {
    Scheduler* scheduler = project->scheduler();
    // Then its next proposal decides no tick.
    if (!scheduler || project->runs().has_more_reports()) continue;
    scheduler->AskForDue(now, batch, project->runs().reports().size(), questions);
    askers.resize(questions.size(), scheduler);
  }
  ASSIGN_OR_RETURN(std::vector<DuePage> pages, store::ReadDueSchedules(store, questions, now));
  for (size_t i = 0; i < pages.size(); ++i) askers[i]->Answer(std::move(pages[i]));
  return OkStatus();
}

}  // namespace

Status ReadAddedSchedules(store::Store& store, Projects projects, Time now, size_t batch) {
  RETURN_IF_ERROR(DeliverScheduleNews(store, projects));
  RETURN_IF_ERROR(TellOfFailing(store, projects));
  return PageInDue(store, projects, now, batch);
}

StatusOr<size_t> CountAddedTicksAt(store::Store& store, Projects projects, Time instant,
                                   size_t most) {
  std::vector<DueQuestion> lanes;
  for (ServedProject* project : projects) {
    if (const Scheduler* scheduler = project->scheduler())
      scheduler->ListLanesDueAt(instant, lanes);
  }
  return store::CountDueSchedules(store, lanes, instant, most);
}

}  // namespace cronwright::engine
