#include "store/projects/flow_changes.h"

#include <algorithm>
#include <deque>
#include <map>

#include <absl/container/flat_hash_map.h>

#include "base/digest.h"
#include "schedule/calendar.h"
#include "store/projects/channel_names.h"
#include "store/projects/flow_settings.h"
#include "store/projects/sources.h"
#include "store/projects/tables.h"

namespace cronwright::store {
namespace {

struct KnownEntry {
  EntryId id = 0;
  std::string key;
  /// Of its latest period.
  SourceId source_id = 0;
  /// Its timetable is empty if the entry has no period that is open, or that ends with the wait for
  /// its flow.
  PeriodRow open;
  bool stays = false;

  bool is_open() const { return !open.timetable.empty(); }
};

struct KnownFlow {
  StoredFlow stored{.deployed = false};
  std::vector<KnownEntry> entries;
};

// Without the number that tells a flow's equal entries apart.
std::string_view TimetableOf(std::string_view key) { return key.substr(0, key.rfind(" #")); }

// Returns for each of the flow's entries the known one that it continues, or null. An entry stays
// with its source, so that equal schedules keep their own histories. One that its source has given
// up passes to another with that timetable, which so loses no tick.
std::vector<KnownEntry*> MatchEntries(const Flow& flow, std::span<const SourceId> sources,
                                      std::vector<KnownEntry>& known) {
  std::vector<KnownEntry*> matches(flow.entries.size());
  if (known.empty()) return matches;
  std::multimap<std::string_view, KnownEntry*> free;
  for (const bool open : {true, false}) {
    for (KnownEntry& entry : known) {
      if (entry.is_open() == open) free.emplace(TimetableOf(entry.key), &entry);
    }
  }
  for (const bool by_source : {true, false}) {
    for (size_t i = 0; i < matches.size(); ++i) {
      auto [next, end] = free.equal_range(TimetableOf(flow.entries[i].key));
      const auto match = std::find_if(next, end, [&](const auto& candidate) {
        const KnownEntry& entry = *candidate.second;
        return by_source ? entry.source_id == sources[i] : entry.is_open() || entry.source_id == 0;
      });
      if (!matches[i] && match != end) matches[i] = free.extract(match).mapped();
    }
  }
  return matches;
}

std::string LastPolicyOf(const Flow& flow) {
  const Entry* first = flow.FirstEntry();
  if (!first || first->source->exclusive_group.empty()) return flow.policy->Encode();
  FlowPolicy policy = *flow.policy;
  policy.concurrency_group = first->source->exclusive_group;
  return policy.Encode();
}

class FlowChanges {
 public:
  FlowChanges(Store& store, const Project& project, Time now, bool awaits_removed)
      : store_(store), project_(project), now_(now), awaits_removed_(awaits_removed) {}

  StatusOr<FlowDifferences> Apply() {
    size_t entries = 0;
    for (const Flow& flow : project_.flows) entries += flow.entries.size();
    // First, since it also keeps retention from removing an old entry that is about to return.
    ASSIGN_OR_RETURN(next_entry_, store_.db().NewIds("entries", entries));
    RETURN_IF_ERROR(ReadKnown());
    RETURN_IF_ERROR(RenameChannels());
    RETURN_IF_ERROR(sources_.Begin(project_));
    size_t new_flows = 0;
    for (const Flow& flow : project_.flows) new_flows += known_.contains(flow.name) ? 0 : 1;
    ASSIGN_OR_RETURN(next_flow_, store_.db().NewIds("flows", new_flows));
    for (const Flow& flow : project_.flows) {
      AddFlow(flow);
      if (++pending_ == kFlowsPerWrite) RETURN_IF_ERROR(Write());
    }
    RETURN_IF_ERROR(Write());
    std::vector<RemovedFlow> removed = RetireTheRest();
    RETURN_IF_ERROR(Write());
    RETURN_IF_ERROR(WriteFlowSettings(store_, project_));
    return FlowDifferences{changed_, std::move(removed)};
  }

 private:
  static constexpr size_t kFlowsPerWrite = 1000;

  Status ReadKnown() {
    return store_.db().Query(
        fmt::format("SELECT {}, e.id, e.key, COALESCE(p.source_id, (SELECT source_id FROM periods "
                    "WHERE entry_id = e.id ORDER BY since DESC LIMIT 1)), {} "
                    "FROM flows f LEFT JOIN entries e ON e.flow_id = f.id "
                    "LEFT JOIN periods p ON p.entry_id = e.id "
                    "AND (p.until IS NULL OR (p.until = f.awaited_until AND p.until > $2)) "
                    "WHERE f.project = $1",
                    FlowTable().columns(), PeriodTable().columns()),
        {project_.name, now_}, [&](Row& row) {
          StoredFlow stored = FlowTable()(row);
          KnownFlow& flow = known_[stored.name];
          flow.stored = std::move(stored);
          if (const EntryId id = row.Int(); id != 0) {
            flow.entries.push_back({id, row.Text(), row.Int(), PeriodTable()(row)});
          }
        });
  }

  Status RenameChannels() {
    std::vector<StoredFlow*> flows;
    for (auto& [name, flow] : known_) flows.push_back(&flow.stored);
    const std::vector<StoredFlow*> renamed = RenumberChannels(flows, project_);
    if (renamed.empty()) return OkStatus();
    changed_ = true;
    Batch ids, names;
    for (const StoredFlow* flow : renamed) {
      ids.Add({flow->id});
      names.Add({flow->id, flow->name});
    }
    // Two may swap names, which no two rows may share even for a moment.
    RETURN_IF_ERROR(store_.db().Run("UPDATE flows SET name = '/' || id WHERE id = $1", ids));
    RETURN_IF_ERROR(store_.db().Run("UPDATE flows SET name = $2 WHERE id = $1", names));
    RETURN_IF_ERROR(RenameChannelsOfRemoved());
    known_.clear();
    return ReadKnown();
  }

  // The last runs of a removed flow alert to the channels that it had. `known_` has those under
  // their old names.
  Status RenameChannelsOfRemoved() {
    Batch policies;
    for (const auto& [name, flow] : known_) {
      if (project_.FindFlow(name)) continue;
      FlowPolicy policy = FlowPolicy::Decode(flow.stored.last_policy);
      AlertChannels channels(policy.alerts().begin(), policy.alerts().end());
      if (channels.empty()) continue;
      for (AlertChannel& channel : channels) {
        if (const auto old = known_.find(channel.flow); old != known_.end())
          channel.flow = old->second.stored.name;
      }
      policy.alert_channels = std::make_shared<const AlertChannels>(std::move(channels));
      policies.Add({flow.stored.id, texts_.emplace_back(policy.Encode())});
    }
    return store_.db().Run("UPDATE flows SET last_policy = $2 WHERE id = $1", policies);
  }

  void AddFlow(const Flow& flow) {
    KnownFlow unknown;
    const auto found = known_.find(flow.name);
    KnownFlow& known = found != known_.end() ? found->second : unknown;
    StoredFlow& old = known.stored;
    if (old.id == 0) old.id = next_flow_++;
    if (!old.deployed && !known_.empty()) added_[flow.name] = old.id;
    const bool goes_on = (old.deployed || now_ < old.awaited_until) && old.active;
    const FlowPolicy& policy = *flow.policy;
    std::string last_policy = LastPolicyOf(flow);
    if (!old.deployed || old.active != flow.active || old.success_within != policy.success_within ||
        old.retention.age != policy.retention.age || old.retention.runs != policy.retention.runs) {
      FlowTable().Add(
          flow_rows_.emplace_back(StoredFlow{.id = old.id,
                                             .project = project_.name,
                                             .name = flow.name,
                                             .active = flow.active,
                                             .deployed_at = goes_on ? old.deployed_at : now_,
                                             .success_within = policy.success_within,
                                             .retention = policy.retention,
                                             .fingerprint = flow.fingerprint,
                                             .last_policy = std::move(last_policy)}),
          flows_);
    } else if (old.fingerprint != flow.fingerprint || old.last_policy != last_policy) {
      traits_.Add({old.id, flow.fingerprint, texts_.emplace_back(std::move(last_policy))});
    }
    const std::vector<SourceId> sources = sources_.Add(flow, old.id);
    if (!flow.active) return;
    if (flow.inherits_ticks()) {
      // WriteInheritedPeriods looks after those.
      for (KnownEntry& entry : known.entries) entry.stays = entry.key.starts_with(kAfterSource);
      return;
    }
    std::ranges::sort(known.entries, {}, &KnownEntry::id);
    const std::vector<KnownEntry*> matches = MatchEntries(flow, sources, known.entries);
    for (size_t i = 0; i < flow.Schedules().size(); ++i) {
      KnownEntry fresh;
      AddEntry(old.id, flow.entries[i], sources[i], matches[i] ? *matches[i] : fresh);
    }
  }

  void AddEntry(FlowId flow, const Entry& entry, SourceId source, KnownEntry& known) {
    if (known.id == 0) {
      entries_.Add({known.id = next_entry_++, flow, entry.key});
    } else if (known.key != entry.key) {
      renumbered_.Add({known.id, entry.key});
    }
    known.stays = true;
    PeriodRow period{known.id,
                     source,
                     entry.timetable.Encode(),
                     CalendarDigest(entry.timetable.calendar().get()),
                     {now_}};
    const PeriodRow& open = known.open;
    if (known.is_open() && open.source_id == 0) identified_.Add({known.id, source});
    if (open.timetable == period.timetable && open.calendar == period.calendar &&
        (open.source_id == source || open.source_id == 0)) {
      return EndAt(known, absl::InfiniteFuture());
    }
    EndAt(known, now_);
    PeriodTable().Add(period_rows_.emplace_back(std::move(period)), periods_);
  }

  const std::string& CalendarDigest(const schedule::Calendar* calendar) {
    const auto [known, is_new] = calendar_digests_.try_emplace(calendar);
    if (is_new && calendar) {
      known->second = Digest(texts_.emplace_back(calendar->Encode()));
      calendars_.Add({known->second, texts_.back()});
    }
    return known->second;
  }

  void EndAt(const KnownEntry& entry, Time until) {
    const Time before = entry.open.span.until;
    if (entry.is_open() && before != until) ended_.Add({entry.id, until, before});
  }

  std::vector<RemovedFlow> RetireTheRest() {
    std::vector<const StoredFlow*> deployed;
    for (auto& [name, flow] : known_) {
      if (flow.stored.deployed) deployed.push_back(&flow.stored);
      if (!awaits_removed_ && now_ < flow.stored.awaited_until && !project_.FindFlow(name)) {
        flow.stored.awaited_until.reset();
        removed_.Add({flow.stored.id, flow.stored.awaited_until, 0});
      }
    }
    std::vector<RemovedFlow> removed = FindRemovedFlows(std::move(deployed), project_);
    for (const auto& [id, name, new_name] : removed) {
      std::optional<Time>& awaited_until = known_.at(name).stored.awaited_until;
      // A renamed flow's ticks run under its new name, so none is kept for the old one.
      if (awaits_removed_ && new_name.empty()) awaited_until = now_ + kRemovalGrace;
      removed_.Add({id, awaited_until, new_name.empty() ? 0 : added_.at(new_name)});
    }
    for (const auto& [name, flow] : known_) {
      const Time until = project_.FindFlow(name) ? now_ : flow.stored.awaited_until.value_or(now_);
      for (const KnownEntry& entry : flow.entries) {
        if (!entry.stays) EndAt(entry, until);
      }
    }
    return removed;
  }

  Status Write() {
    // These follow from the files, so they are no change of their own.
    RETURN_IF_ERROR(
        store_.db().Run("UPDATE flows SET fingerprint = $2, last_policy = $3 WHERE id = $1",
                        std::exchange(traits_, {})));
    // An entry's old period ends before its new one is there.
    const std::pair<const char*, Batch*> updates[] = {
        {"UPDATE flows SET deployed = 0, awaited_until = $2, renamed_to = $3 WHERE id = $1",
         &removed_},
        {"UPDATE entries SET key = $2 WHERE id = $1", &renumbered_},
        {"UPDATE periods SET source_id = $2 WHERE entry_id = $1 AND source_id IS NULL",
         &identified_},
        {"UPDATE periods SET until = $2 WHERE entry_id = $1 AND (until IS NULL OR until = $3)",
         &ended_}};
    for (const auto& [statement, batch] : updates) {
      ASSIGN_OR_RETURN(const std::vector<int64_t> counts,
                       store_.db().Execute(statement, std::exchange(*batch, {})));
      for (int64_t count : counts) changed_ |= count > 0;
    }
    const std::tuple<std::string_view, Batch*, const char*> inserts[] = {
        {FlowTable().target(), &flows_,
         "(id) DO UPDATE SET deployed = 1, active = excluded.active, "
         "deployed_at = excluded.deployed_at, success_within = excluded.success_within, "
         "retain_age = excluded.retain_age, retain_runs = excluded.retain_runs, "
         "fingerprint = excluded.fingerprint, last_policy = excluded.last_policy, "
         "awaited_until = NULL, renamed_to = 0"},
        {"entries (id, flow_id, key)", &entries_, ""},
        {"calendars (digest, content)", &calendars_, "DO NOTHING"},
        {PeriodTable().target(), &periods_, ""}};
    for (const auto& [target, rows, on_conflict] : inserts) {
      ASSIGN_OR_RETURN(const Later<int64_t> added,
                       store_.db().Insert(target, std::exchange(*rows, {}), on_conflict));
      ASSIGN_OR_RETURN(const int64_t count, added());
      changed_ |= count > 0;
    }
    ASSIGN_OR_RETURN(const bool has_moved, sources_.Write());
    changed_ |= has_moved;
    texts_.clear();
    flow_rows_.clear();
    period_rows_.clear();
    pending_ = 0;
    return OkStatus();
  }

  Store& store_;
  const Project& project_;
  const Time now_;
  const bool awaits_removed_;
  absl::flat_hash_map<std::string_view, FlowId> added_;
  absl::flat_hash_map<std::string, KnownFlow> known_;
  std::map<const schedule::Calendar*, std::string> calendar_digests_;
  FlowId next_flow_ = 0;
  EntryId next_entry_ = 0;
  SourceChanges sources_{store_};
  // These own what the batches borrow.
  std::deque<std::string> texts_;
  std::deque<StoredFlow> flow_rows_;
  std::deque<PeriodRow> period_rows_;
  Batch flows_, traits_, removed_, entries_, calendars_, renumbered_, identified_, ended_, periods_;
  size_t pending_ = 0;
  bool changed_ = false;
};

}  // namespace

StatusOr<FlowDifferences> WriteFlowChanges(Store& store, const Project& project, Time now,
                                           bool awaits_removed) {
  return FlowChanges(store, project, now, awaits_removed).Apply();
}

}  // namespace cronwright::store
