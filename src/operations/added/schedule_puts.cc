#include "operations/added/schedule_puts.h"

#include <array>
#include <map>

#include "base/utf8.h"
#include "engine/server/metrics.h"
#include "operations/added/schedule_settings.h"
#include "operations/added/schedule_view.h"
#include "operations/runs/run_view.h"
#include "store/cluster/pacing.h"
#include "store/schedules/schedules.h"

namespace cronwright::operations {
namespace {

// A commit holds the lock that ticks need, so a flood is cut up, and steps aside for them.
constexpr size_t kSchedulesPerCommit = 2000;
constexpr size_t kSchedulesOfAFlood = 8;
constexpr Duration kTimePerCommit = absl::Milliseconds(4);
constexpr Duration kTimePerSchedule = absl::Microseconds(15);
constexpr Duration kTickIsNear = absl::Seconds(2);

bool MayTicksBeNear(const Call& call) {
  const auto& server = call.host.metrics;
  return !server || server->no_tick_until() < call.database().Now() + kTickIsNear;
}

StatusOr<AddedSchedule> ReadPostedItem(const Value& given, FlowTerms& terms, Time now) {
  static const Operation kItem{.parameters = ScheduleParameters()};
  if (!given.is_map()) return Invalid("it must be an object");
  ASSIGN_OR_RETURN(Value item, kItem.ReadRequest(given, /*over_http=*/true));
  return ReadAddedSchedule(Fields(std::move(item)), terms, now);
}

StatusOr<std::vector<AddedSchedule>> ReadPutItems(const Call& call, FlowTerms& terms) {
  const Time now = call.database().Now();
  std::vector<AddedSchedule> items;
  if (!call.Has("items")) {
    ASSIGN_OR_RETURN(AddedSchedule only, ReadAddedSchedule(call, terms, now));
    items.push_back(std::move(only));
    return items;
  }
  const std::span<const Value> given = call.Get("items").AsList();
  if (given.size() > kMaxSchedulesPerPost) {
    return Invalid("a request takes at most {} items, and this one has {}", kMaxSchedulesPerPost,
                   given.size());
  }
  items.reserve(given.size());
  for (const Value& one : given) {
    StatusOr<AddedSchedule> item = ReadPostedItem(one, terms, now);
    if (!item.ok()) {
      const std::string id = Abbreviate(Fields(one).Text("id"), 80);
      return Annotate(item.status(),
                      fmt::format("items[{}]{}", items.size(), id.empty() ? "" : " (" + id + ")"));
    }
    items.push_back(*std::move(item));
  }
  return items;
}

void AddOutcome(const Call& call, const AddedSchedule& item, store::PutOutcome outcome,
                Value& view) {
  constexpr std::array<std::string_view, 4> kNames = {"created", "changed", "unchanged", "fired"};
  view.Set("outcome", View(kNames.at(static_cast<size_t>(outcome))));
  if (outcome == store::PutOutcome::kFired)
    view.Set("run", RunIdView(item.last_run, call.database().run_ids()));
}

class PutGroup {
 public:
  explicit PutGroup(std::span<const Call> calls) : calls_(calls), replies_(calls.size(), Value()) {
    pending_.reserve(calls.size());
  }

  StatusOr<Replies> Answer() {
    for (size_t i = 0; i < calls_.size(); ++i) {
      if (const Status status = Add(i); !status.ok()) replies_[i] = status;
      if (items_ >= kSchedulesPerCommit || i + 1 == calls_.size()) RETURN_IF_ERROR(Commit());
    }
    return std::move(replies_);
  }

 private:
  struct Pending {
    size_t call = 0;
    const FlowTerms* terms = nullptr;
    store::SchedulePut put;
  };

  Status Add(size_t position) {
    const Call& call = calls_[position];
    // What a name stands for, and what its error tells, depends on who asks.
    const auto [known, is_new] =
        terms_.try_emplace(std::pair(call.token, call.Get("flow").AsString()));
    StatusOr<FlowTerms>& terms = known->second;
    if (is_new) terms = FlowTerms::Read(call);
    RETURN_IF_ERROR(terms.status());
    ASSIGN_OR_RETURN(std::vector<AddedSchedule> items, ReadPutItems(call, *terms));
    for (AddedSchedule& item : items) item.put_by = call.session().actor.name;
    items_ += items.size();
    const StoredFlow& flow = terms->flow();
    pending_.push_back({position, &*terms, {flow.project, flow.id, std::move(items)}});
    return OkStatus();
  }

  Status Commit() {
    if (pending_.empty()) return OkStatus();
    store::Store& database = calls_.front().database();
    std::vector<store::SchedulePut*> puts;
    puts.reserve(pending_.size());
    for (Pending& one : pending_) puts.push_back(&one.put);
    if (items_ >= kSchedulesOfAFlood && MayTicksBeNear(calls_.front()))
      store::AwaitRoomFor(database, kTimePerCommit + items_ * kTimePerSchedule);
    RETURN_IF_ERROR(store::PutSchedules(database, puts));
    for (const Pending& one : pending_) replies_[one.call] = ReplyTo(one);
    pending_.clear();
    items_ = 0;
    return OkStatus();
  }

  StatusOr<Value> ReplyTo(const Pending& pending) const {
    const Call& call = calls_[pending.call];
    const store::SchedulePut& put = pending.put;
    RETURN_IF_ERROR(put.status);
    if (!call.Has("items")) {
      Value view = ScheduleView(pending.terms->flow(), put.items.front(),
                                put.outcomes.front() == store::PutOutcome::kFired
                                    ? StoredSettings(put.items.front())
                                    : ShownSettings(call, *pending.terms));
      AddOutcome(call, put.items.front(), put.outcomes.front(), view);
      return view;
    }
    std::vector<Value> views;
    views.reserve(put.items.size());
    for (size_t i = 0; i < put.items.size(); ++i) {
      Value& view = views.emplace_back(Value::Map(2));
      view.Set("id", View(put.items[i].name));
      AddOutcome(call, put.items[i], put.outcomes[i], view);
    }
    return Value::Object({{"items", Value::List(std::move(views))}});
  }

  std::span<const Call> calls_;
  Replies replies_;
  std::map<std::pair<std::string_view, std::string_view>, StatusOr<FlowTerms>> terms_;
  std::vector<Pending> pending_;
  size_t items_ = 0;
};

}  // namespace

StatusOr<Replies> PutSchedulesTogether(std::span<const Call> calls) {
  return PutGroup(calls).Answer();
}

}  // namespace cronwright::operations
