#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "model/added_schedule.h"
#include "store/db/table.h"

// How an AddedSchedule is kept in the table `schedules`; for this module's own use.
namespace cronwright::store {

/// Under the alias `s`. It leaves `ticks` null.
const Table<AddedSchedule>& ScheduleTable();

/// Has `statements` find their rows by an index on PostgreSQL, as writes do, and in its order.
/// Outside a transaction it holds for one statement.
Status ByIndex(Store& store, const std::function<Status()>& statements);
Status QueryByIndex(Store& store, std::string_view statement, Arguments arguments,
                    const std::function<void(Row&)>& read);

/// With their `ticks`.
StatusOr<std::vector<AddedSchedule>> SelectSchedules(Store& store, std::string_view rest,
                                                     Arguments arguments);

using NamesByFlow = std::map<FlowId, std::vector<std::string>>;
/// The latest version of each name, and earlier ones that were removed or fired after
/// `ended_after`. Call it in a transaction, with each name once.
StatusOr<std::vector<AddedSchedule>> SelectSchedulesNamed(Store& store, const NamesByFlow& wanted,
                                                          Time ended_after);

/// Locks the projects against their leaders' commits and all other changes to their schedules. It
/// does not wait, so read something before the clock.
Status LockSchedules(Store& store, std::vector<std::string> projects);

/// The versions that one transaction writes, under that lock.
class ScheduleWriter {
 public:
  /// For up to `count` calls of NewId and Supersede. It reads the clock when the answer is taken.
  static StatusOr<Later<ScheduleWriter>> AskFor(Store& store, size_t count);

  Time now() const { return now_; }
  EntryId NewId() { return next_id_++; }

  /// Keeps a copy of `latest` that ends now, and makes `latest` begin there. Ticks that are due and
  /// not on record stay with the copy, unless `keeps_mark`.
  void Supersede(AddedSchedule& latest, bool keeps_mark = false);
  /// Makes it end now.
  void End(AddedSchedule& version, AddedSchedule::State state) const;

  /// It must stay where it is until Write.
  void Add(const std::string& project, const AddedSchedule& latest);
  /// Also tells the leaders.
  Status Write();

 private:
  ScheduleWriter(Store& store, EntryId first_id)
      : store_(store),
        now_(absl::FromUnixMicros(absl::ToUnixMicros(store.Now()))),
        next_id_(first_id) {}

  Store& store_;
  /// No finer than the store keeps it, so that a reply equals what is read later.
  const Time now_;
  EntryId next_id_;
  std::vector<AddedSchedule> superseded_;
  Batch added_, changed_;
  std::vector<std::pair<FlowId, std::string>> flows_;
  Time first_due_ = absl::InfiniteFuture();
};

/// Has the leaders of these flows, each with its project, look at their schedules again.
Status NoteChangedFlows(Store& store, std::span<const std::pair<FlowId, std::string>> flows);

}  // namespace cronwright::store
