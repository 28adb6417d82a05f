#include "scheduler/announcer.h"

#include <algorithm>

#include "base/text.h"

namespace cronwright::scheduler {
namespace {

using Cause = FlowProblem::Cause;

// Incidents that are further apart than this are each worth their alerts.
constexpr Duration kLongestFlap = absl::Minutes(30);

bool IsAmongTold(const std::vector<FlowId>& told, FlowId channel) {
  return std::ranges::any_of(told, [&](FlowId id) { return id == channel || id == 0; });
}

// Those that a recovery ends.
bool IsIncident(const FlowProblem& problem) {
  return problem.cause == Cause::kFailing || problem.cause == Cause::kOverloaded ||
         problem.cause == Cause::kOverdue || problem.cause == Cause::kSlow ||
         problem.cause == Cause::kUnplaced;
}

// Whether a channel that has heard of `known` need not hear of `problem`. A slow run, a missing
// replica and a failure call for different help, so none stands for another.
bool StandsFor(const FlowProblem& known, const FlowProblem& problem) {
  return IsIncident(known) && !known.is_acknowledged &&
         (known.cause == Cause::kSlow) == (problem.cause == Cause::kSlow) &&
         (problem.cause != Cause::kUnplaced || known.cause == Cause::kUnplaced);
}

// How long a flow that flaps must stay as it is to count as steady. It follows the flow's own pace.
Duration SteadyTime(const FlowProblem& flapping) {
  return std::clamp(4 * flapping.gap, absl::Seconds(10), absl::Hours(1));
}

void CountIncident(FlowHealth& health, Time now) {
  FlowProblem* flapping = health.Find(Cause::kFlapping);
  if (!flapping) flapping = &health.problems.emplace_back(FlowProblem{.cause = Cause::kFlapping});
  const Duration gap = now - flapping->last_tick.value_or(absl::InfinitePast());
  if (gap > kLongestFlap && flapping->count < kFlappingIncidents) {
    *flapping = {.cause = Cause::kFlapping, .since = now, .first_tick = now};
  } else {
    flapping->gap = std::max(flapping->gap, std::min(gap, kLongestFlap));
  }
  flapping->last_tick = flapping->latest = now;
  ++flapping->count;
}

void EndFlapping(FlowHealth& health) {
  std::erase_if(health.problems, [](const auto& one) { return one.cause == Cause::kFlapping; });
}

}  // namespace

News NewsOf(const FlowState& flow, std::string cause, std::string reason, Time at) {
  return {.subject = flow.stored.full_name(),
          .flow_id = flow.stored.id,
          .notes = flow.policy().notes.get(),
          .zone = flow.zone(),
          .cause = std::move(cause),
          .reason = std::move(reason),
          .at = at,
          .last_success_tick = flow.stored.health.last_success_tick};
}

News NewsOf(const FlowState& flow, const Record& record, Time at) {
  News news = NewsOf(flow, std::string(NameOf(record.status)), record.reason, at);
  news.tick = record.scheduled_at;
  news.last_tick = record.last_scheduled_at;
  news.count = record.count;
  news.run = NeverRan(record.status) ? 0 : record.id;
  return news;
}

Announcer::Announcer(const Project& project) {
  for (const std::string& name : AlertFlowsOf(project)) channels_[name] = nullptr;
}

void Announcer::Meet(FlowState& flow) {
  if (const auto found = channels_.find(flow.stored.name); found != channels_.end()) {
    found->second = &flow;
  }
  // No recovery can come while a flow is away, so people close its incident by hand.
  for (FlowProblem& problem : flow.stored.health.problems) {
    if (problem.cause == Cause::kFailing && problem.latest < flow.stored.deployed_at)
      problem.told.clear();
  }
}

void Announcer::Raise(FlowState& flow, size_t index, News news) {
  FlowHealth& health = flow.stored.health;
  std::vector<FlowProblem>& problems = health.problems;
  const bool is_counted =
      problems[index].cause == Cause::kFailing && news.cause != NameOf(RunStatus::kInterrupted);
  std::vector<FlowState*> due;
  for (const AlertChannel& channel : flow.policy().alerts()) {
    if (is_counted && problems[index].count < channel.after_failures) continue;
    due.push_back(channels_.at(channel.flow));
  }
  if (due.empty() && !flow.policy().alerts().empty()) return;
  if (std::ranges::none_of(problems,
                           [](const auto& one) { return one.is_raised && !one.is_acknowledged; })) {
    CountIncident(health, news.at);
  }
  FlowProblem& problem = problems[index];
  problem.is_raised = true;

  FlowProblem* flapping = health.Find(Cause::kFlapping);
  const bool flaps = flapping && flapping->count >= kFlappingIncidents;
  if (flaps && news.at - *flapping->last_tick < SteadyTime(*flapping)) {
    flapping->latest = news.at;
    if (news.run != 0) flapping->run = news.run;
    news.reason = fmt::format("it fails and recovers by turns; now {}{}{}", news.cause,
                              news.reason.empty() ? "" : ": ", news.reason);
    news.cause = NameOf(Cause::kFlapping);
    for (FlowState* channel : due) {
      if (IsAmongTold(flapping->told, channel->stored.id)) continue;
      flapping->told.push_back(channel->stored.id);
      Tell(flow, *channel, news);
    }
    return;
  }
  for (FlowState* channel : due) {
    const FlowId id = channel->stored.id;
    if (IsAmongTold(problem.told, id)) continue;
    const bool is_known = std::ranges::any_of(problems, [&](const FlowProblem& other) {
      return StandsFor(other, problem) && IsAmongTold(other.told, id);
    });
    problem.told.push_back(id);
    if (!is_known) Tell(flow, *channel, news);
  }
  // It has settled into being broken.
  if (flaps) EndFlapping(health);
}

void Announcer::NoteSuccess(FlowState& flow, const Record& record) {
  FlowHealth& health = flow.stored.health;
  const Time now = *record.finished_at;
  for (const FlowProblem& problem : health.problems) {
    const bool is_anothers = problem.source != 0 && problem.source != record.source_id;
    if (IsIncident(problem) && !(problem.is_acknowledged && is_anothers)) return;
  }
  if (const FlowProblem* flapping = health.Find(Cause::kFlapping)) {
    const bool flaps = flapping->count >= kFlappingIncidents;
    if (now - flapping->latest >= (flaps ? SteadyTime(*flapping) : kLongestFlap)) {
      EndFlapping(health);
    } else if (flaps) {
      return;
    }
  }
  const std::vector<FlowId> alerted = std::exchange(health.alerted, {});
  if (alerted.empty()) return;
  News news = NewsOf(flow, record, now);
  news.cause = kRecovered;
  for (const AlertChannel& named : flow.policy().alerts()) {
    FlowState* channel = channels_.at(named.flow);
    if (IsAmongTold(alerted, channel->stored.id)) alerts_.push_back({channel, AlertInput({news})});
  }
}

void Announcer::Tell(FlowState& flow, FlowState& channel, const News& news) {
  std::vector<FlowId>& alerted = flow.stored.health.alerted;
  if (!IsAmongTold(alerted, channel.stored.id)) alerted.push_back(channel.stored.id);
  const auto summary = summaries_.find(channel.stored.name);
  if (summary != summaries_.end()) return summary->second.push_back(news);
  alerts_.push_back({&channel, AlertInput({news})});
}

void Announcer::Summarise(const FlowState& flow, News news) {
  news.is_of_outage = true;
  for (const AlertChannel& channel : flow.policy().alerts()) {
    std::vector<News>& summary = summaries_[channel.flow];
    // The same instant gives them the same key.
    if (!summary.empty()) news.at = summary.front().at;
    summary.push_back(news);
  }
}

void Announcer::Forget(FlowState& flow, FlowId channel, bool was_recovery) {
  FlowHealth& health = flow.stored.health;
  if (was_recovery && !IsAmongTold(health.alerted, channel)) health.alerted.push_back(channel);
  if (was_recovery) return;
  for (FlowProblem& problem : health.problems) std::erase(problem.told, channel);
}

std::vector<Announcer::Alert> Announcer::TakeAlerts() {
  for (const auto& [name, news] : std::exchange(summaries_, {})) {
    alerts_.push_back({channels_.at(name), AlertInput(news)});
  }
  return std::exchange(alerts_, {});
}

}  // namespace cronwright::scheduler
