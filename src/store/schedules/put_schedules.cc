#include <algorithm>
#include <map>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "store/runs/run_input.h"
#include "store/schedules/schedule_table.h"
#include "store/schedules/schedules.h"
#include "store/schedules/timetable_reader.h"

namespace cronwright::store {
namespace {

// For this long a fired timer's instant is known, even if its name has been given others since.
constexpr Duration kTimerMemory = absl::Hours(24);

// What the store has under one name, with this transaction's puts.
struct Named {
  // One that was read, or the item that last changed it.
  const AddedSchedule* latest = nullptr;
  std::vector<const AddedSchedule*> fired;
  bool is_changed = false;

  const AddedSchedule* FiredAt(std::optional<Time> at) const {
    const auto found = std::ranges::find(fired, at, &AddedSchedule::at);
    return found == fired.end() ? nullptr : *found;
  }
  bool IsListedWith(const AddedSchedule& item) const {
    return latest && latest->state == AddedSchedule::State::kListed && latest->at == item.at &&
           latest->timetable == item.timetable;
  }
};

struct FlowStanding {
  bool is_deployed = false;
  bool is_active = false;
};

StatusOr<Later<FlowStanding>> AskForStanding(Store& store, FlowId flow) {
  return store.db().Ask<FlowStanding>(
      "SELECT deployed, active FROM flows WHERE id = $1", {flow},
      [](Row& row, FlowStanding& standing) { standing = {row.Flag(), row.Flag()}; });
}

struct PutFlow {
  std::string project;
  FlowStanding standing;
  // For each name that is put.
  absl::flat_hash_map<std::string, Named> known;
  // In the order of their first changes.
  std::vector<const Named*> changed;
};

class Putter {
 public:
  explicit Putter(Store& store) : store_(store), timetables_(store), seal_(store) {}

  Status Run(std::span<SchedulePut* const> puts) {
    size_t items = 0;
    NamesByFlow names;
    for (const SchedulePut* put : puts) {
      PutFlow& flow = flows_[put->flow];
      flow.project = put->project;
      flow.known.reserve(flow.known.size() + put->items.size());
      for (const AddedSchedule& item : put->items) {
        if (flow.known.try_emplace(item.name).second) names[put->flow].push_back(item.name);
      }
      items += put->items.size();
    }
    ASSIGN_OR_RETURN(const Later<ScheduleWriter> asked, ScheduleWriter::AskFor(store_, items));
    for (const auto& [id, flow] : flows_) RETURN_IF_ERROR(seal_.AskAhead(flow.project));
    RETURN_IF_ERROR(ReadKnown(names));
    ASSIGN_OR_RETURN(ScheduleWriter writer, asked());
    writer_.emplace(std::move(writer));
    for (SchedulePut* put : puts) {
      put->outcomes.clear();
      put->status = Check(*put);
      if (IsStoreFailure(put->status)) return put->status;
      for (AddedSchedule& item :
           put->status.ok() ? std::span(put->items) : std::span<AddedSchedule>()) {
        put->outcomes.push_back(Put(flows_.at(put->flow), item));
      }
    }
    for (const auto& [id, flow] : flows_) {
      for (const Named* named : flow.changed) writer_->Add(flow.project, *named->latest);
    }
    RETURN_IF_ERROR(writer_->Write());
    for (const auto& [id, flow] : flows_) {
      if (!flow.standing.is_active)
        RETURN_IF_ERROR(NoteDormancy(store_, flow.project, writer_->now()));
    }
    return OkStatus();
  }

 private:
  // In one round trip for all flows, since ticks wait for the lock meanwhile.
  Status ReadKnown(const NamesByFlow& names) {
    std::map<FlowId, Later<FlowStanding>> standings;
    for (const auto& [id, flow] : flows_) {
      ASSIGN_OR_RETURN(standings[id], AskForStanding(store_, id));
    }
    ASSIGN_OR_RETURN(stored_, SelectSchedulesNamed(store_, names, store_.Now() - kTimerMemory));
    for (const AddedSchedule& one : stored_) {
      Named& named = flows_.at(one.flow_id).known.at(one.name);
      if (one.is_timer() && one.last_run != 0) named.fired.push_back(&one);
      if (one.row == one.id) named.latest = &one;
    }
    for (const auto& [id, standing] : standings) {
      ASSIGN_OR_RETURN(flows_.at(id).standing, standing());
    }
    return OkStatus();
  }

  Status Check(SchedulePut& put) {
    PutFlow& flow = flows_.at(put.flow);
    if (!flow.standing.is_deployed) return Invalid("the flow is not deployed");
    absl::flat_hash_set<std::string_view> names;
    const bool has_several = put.items.size() > 1;
    if (has_several) names.reserve(put.items.size());
    for (AddedSchedule& item : put.items) {
      if (has_several && !names.insert(item.name).second)
        return Invalid("the id \"{}\" comes twice", item.name);
      item.flow_id = put.flow;
      if (!item.input.empty()) RETURN_IF_ERROR(seal_.Prepare(put.project));
      if (item.ticks) {
        ASSIGN_OR_RETURN(item.timetable, timetables_.Write(item.ticks));
      } else if (*item.at < writer_->now() - kMaxTimerAge) {
        const Named& named = flow.known.at(item.name);
        if (!named.FiredAt(item.at) && !named.IsListedWith(item)) {
          return Invalid("the timer \"{}\" is in the past: {}", item.name, WriteInstant(*item.at));
        }
      }
    }
    return OkStatus();
  }

  bool HasSameData(const std::string& project, const AddedSchedule& stored,
                   const AddedSchedule& item) {
    return stored.settings == item.settings && stored.jitter == item.jitter &&
           stored.catch_up.window == item.catch_up.window &&
           stored.catch_up.max == item.catch_up.max &&
           seal_.Holds(project, stored.flow_id, stored.input, item.input);
  }

  PutOutcome Put(PutFlow& flow, AddedSchedule& item) {
    Named& named = flow.known.at(item.name);
    if (const AddedSchedule* fired = named.FiredAt(item.at)) {
      item = *fired;
      return PutOutcome::kFired;
    }
    const bool keeps_times = named.IsListedWith(item);
    if (keeps_times && HasSameData(flow.project, *named.latest, item)) {
      item = *named.latest;
      return PutOutcome::kUnchanged;
    }
    const bool is_new = !named.latest || named.latest->state != AddedSchedule::State::kListed;
    AddedSchedule next = named.latest ? *named.latest : AddedSchedule();
    if (!named.latest) {
      next.row = next.id = writer_->NewId();
      next.through = next.span.from = writer_->now();
    } else {
      // A timer that was removed, and whose instant is not on record yet, simply comes back.
      const bool is_same_timer = item.at && item.at == next.at;
      if (!keeps_times) writer_->Supersede(next, /*keeps_mark=*/is_same_timer);
      if (is_new) next.pause.clear();
      ++next.revision;
    }
    Assign(flow.project, item, next);
    item = std::move(next);
    named.latest = &item;
    if (!std::exchange(named.is_changed, true)) flow.changed.push_back(&named);
    return is_new ? PutOutcome::kCreated : PutOutcome::kChanged;
  }

  // It takes the item's texts.
  void Assign(const std::string& project, AddedSchedule& item, AddedSchedule& latest) {
    latest.name = std::move(item.name);
    latest.flow_id = item.flow_id;
    latest.at = item.at;
    latest.ticks = std::move(item.ticks);
    latest.timetable = std::move(item.timetable);
    latest.catch_up = item.catch_up;
    latest.jitter = item.jitter;
    latest.input = seal_.Seal(project, item.flow_id, std::move(item.input));
    latest.settings = std::move(item.settings);
    latest.put_by = std::move(item.put_by);
    latest.put_at = writer_->now();
    if (!latest.is_timer()) {
      latest.due_at = latest.DueAfter(latest.through);
    } else {
      latest.last_run = 0;
      latest.due_at = latest.pause.empty() ? std::optional(latest.ReadyAt(*item.at)) : std::nullopt;
    }
  }

  Store& store_;
  std::optional<ScheduleWriter> writer_;
  TimetableWriter timetables_;
  InputSealer seal_;
  std::map<FlowId, PutFlow> flows_;
  std::vector<AddedSchedule> stored_;
};

}  // namespace

Status PutSchedules(Store& store, std::span<SchedulePut* const> puts) {
  std::vector<std::string> projects;
  for (const SchedulePut* put : puts) {
    if (projects.empty() || projects.back() != put->project) projects.push_back(put->project);
  }
  return store.db().WriteUnlockingEarly([&]() -> Status {
    RETURN_IF_ERROR(LockSchedules(store, projects));
    return Putter(store).Run(puts);
  });
}

}  // namespace cronwright::store
