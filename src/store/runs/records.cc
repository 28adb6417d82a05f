#include "store/runs/records.h"

#include <algorithm>
#include <array>

#include "base/invariant.h"

namespace cronwright::store {
namespace {

// The rows of one statement, and the positions of the records that they came from.
struct Updates {
  KeyedChange change;
  Batch batch;
  std::vector<size_t> positions;
  Later<std::vector<int64_t>> changed;

  void Add(size_t position, Arguments row) {
    positions.push_back(position);
    batch.Add(row);
  }
};

// `positions` are those of the new records, and `taken` those among them that were refused.
Status IndexBySchedule(Store& store, std::span<Record* const> records,
                       std::span<const size_t> positions, std::span<const size_t> taken) {
  Batch rows;
  for (const size_t i : positions) {
    if (records[i]->is_added() && !std::ranges::binary_search(taken, i))
      rows.Add({records[i]->entry_id, records[i]->id});
  }
  return store.db().Insert("schedule_runs (schedule_id, run_id)", rows).status();
}

// Returns how many went in. Their cells take more room than they do, so those are made in slices.
StatusOr<int64_t> InsertUnlessTaken(Store& store, std::span<Record* const> records,
                                    std::span<const size_t> positions) {
  constexpr size_t kSlice = 256;
  std::vector<Later<int64_t>> counts;
  for (size_t first = 0; first < positions.size(); first += kSlice) {
    Batch rows;
    for (const size_t i : positions.subspan(first, std::min(kSlice, positions.size() - first))) {
      RecordTable().Add(*records[i], rows);
    }
    ASSIGN_OR_RETURN(Later<int64_t> count,
                     store.db().Insert(RecordTable().target(), rows, "DO NOTHING"));
    counts.push_back(std::move(count));
  }
  int64_t added = 0;
  for (const Later<int64_t>& count : counts) {
    ASSIGN_OR_RETURN(const int64_t some, count());
    added += some;
  }
  return added;
}

// Gives ids to the records that have none, and the positions of those whose ticks were taken.
StatusOr<std::vector<size_t>> AddNew(Store& store, std::span<Record* const> records) {
  const int64_t count = std::ranges::count(records, 0, &Record::id);
  ASSIGN_OR_RETURN(const RunId first, store.db().NewIds("runs", count));
  std::vector<size_t> positions;
  for (size_t i = 0; i < records.size(); ++i) {
    if (records[i]->id != 0) continue;
    records[i]->id = first + std::ssize(positions);
    positions.push_back(i);
  }
  ASSIGN_OR_RETURN(const int64_t added, InsertUnlessTaken(store, records, positions));
  std::vector<size_t> taken;
  if (added != count) {
    ASSIGN_OR_RETURN(
        const std::vector<RunId> accepted,
        store.db().List("SELECT id FROM runs WHERE id >= $1 ORDER BY id", {first}, &Row::Int));
    for (const size_t i : positions) {
      if (!std::ranges::binary_search(accepted, records[i]->id)) taken.push_back(i);
    }
  }
  RETURN_IF_ERROR(IndexBySchedule(store, records, positions, taken));
  return taken;
}

}  // namespace

const Table<Record>& RecordTable() {
  static const Table<Record> kTable(
      "runs", "r",
      {Field<&Record::id>("id"), Field<&Record::flow_id>("flow_id"),
       // Null, unlike zero, lets manual runs share an instant.
       OptionalId<&Record::entry_id>("entry_id"),
       Field<&Record::source_id>("source_id", kSourceOfRecord), Field<&Record::kind>("kind"),
       Field<&Record::status>("status"), Field<&Record::attempt>("attempt"),
       Field<&Record::try_number>("try_number"), Field<&Record::first_attempt>("first_attempt"),
       Field<&Record::count>("count"), Field<&Record::scheduled_at>("scheduled_at"),
       Field<&Record::last_scheduled_at>("last_scheduled_at"), Field<&Record::ready_at>("ready_at"),
       Field<&Record::started_at>("started_at"), Field<&Record::finished_at>("finished_at"),
       Field<&Record::replica>("replica"), Field<&Record::offered_to>("offered_to"),
       Field<&Record::version>("version"), Field<&Record::reason>("reason"),
       Field<&Record::initiator>("initiator"), Field<&Record::input>("input"),
       Field<&Record::waiting_for>("waiting_for"),
       Field<&Record::makes_up_missed_tick>("makes_up_missed_tick"),
       Field<&Record::waited>("waited"), Field<&Record::asked_at>("asked_at"),
       Field<&Record::resumes>("resumes"), Field<&Record::survive>("survive"),
       Field<&Record::stop_grace>("stop_grace"), Field<&Record::following>("following_state"),
       Field<&Record::parallel>("parallel_runs"), Field<&Record::added>("added")});
  return kTable;
}

Record ReadRecord(Row& row) {
  Record record = RecordTable()(row);
  record.stored_status = record.status;
  return record;
}

StatusOr<Later<std::vector<size_t>>> PostRecords(Store& store, std::span<Record* const> records) {
  Updates ended{
      {"UPDATE runs SET status = $2, finished_at = $3, reason = $4, initiator = $5, "
       "waiting_for = ''",
       "id", "status + 0 = @running AND replica = $6"}};
  Updates dequeued{
      {"UPDATE runs SET kind = $2, status = $3, scheduled_at = $4, started_at = $5, replica = $6, "
       "version = $7, reason = $8, makes_up_missed_tick = $9, source_id = $10, "
       "survive = $11, stop_grace = $12, waiting_for = $13, following_state = $14, "
       "offered_to = $15",
       "id", "status + 0 = @queued"}};
  Batch lengthened;
  std::vector<size_t> refused;
  for (size_t i = 0; i < records.size(); ++i) {
    Record& r = *records[i];
    const std::optional<RunStatus> from = std::exchange(r.stored_status, r.status);
    if (from == RunStatus::kRunning) {
      INVARIANT(!IsOpen(r.status) && r.finished_at);
      ended.Add(i, {r.id, r.status, r.finished_at, r.reason, r.initiator, r.replica});
    } else if (from == RunStatus::kQueued) {
      dequeued.Add(i, {r.id, r.kind, r.status, r.scheduled_at, r.started_at, r.replica, r.version,
                       r.reason, r.makes_up_missed_tick, r.source_id, r.survive, r.stop_grace,
                       r.waiting_for, r.following, r.offered_to});
    } else if (from == RunStatus::kSkipped) {
      INVARIANT(r.status == RunStatus::kSkipped);
      RecordTable().Add(r, lengthened);
    } else if (!INVARIANT(!from && r.id == 0)) {
      refused.push_back(i);
    }
  }

  for (Updates* updates : {&ended, &dequeued}) {
    ASSIGN_OR_RETURN(updates->changed, store.db().Post(updates->change, updates->batch));
  }
  // Pruning may have taken the stretch since it was last made longer.
  RETURN_IF_ERROR(store.db()
                      .Insert(RecordTable().target(), lengthened,
                              "(id) DO UPDATE SET count = excluded.count, "
                              "last_scheduled_at = excluded.last_scheduled_at")
                      .status());
  ASSIGN_OR_RETURN(const std::vector<size_t> taken, AddNew(store, records));
  refused.insert(refused.end(), taken.begin(), taken.end());
  return Later<std::vector<size_t>>(
      [refused = std::move(refused),
       sent = std::array{std::move(ended),
                         std::move(dequeued)}]() mutable -> StatusOr<std::vector<size_t>> {
        for (const Updates& updates : sent) {
          ASSIGN_OR_RETURN(const std::vector<int64_t> changed, updates.changed());
          for (size_t i = 0; i < changed.size(); ++i) {
            if (changed[i] == 0) refused.push_back(updates.positions[i]);
          }
        }
        return std::move(refused);
      });
}

StatusOr<std::vector<size_t>> WriteRecords(Store& store, std::span<Record* const> records) {
  ASSIGN_OR_RETURN(const auto refused, PostRecords(store, records));
  return refused();
}

}  // namespace cronwright::store
