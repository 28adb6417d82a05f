#include "store/schedules/schedule_table.h"

#include <algorithm>
#include <limits>

#include "store/db/upkeep.h"
#include "store/schedules/timetable_reader.h"

namespace cronwright::store {
namespace {

// A leader looks for news by itself more often than this.
constexpr Duration kWorthAWake = absl::Minutes(2);

void ReadWindow(Row& row, AddedSchedule& item) {
  const int64_t micros = row.Int();
  const bool is_infinite = micros == std::numeric_limits<int64_t>::max();
  item.catch_up.window = is_infinite ? absl::InfiniteDuration() : absl::Microseconds(micros);
}

void AddScheduleRow(Row& row, std::vector<AddedSchedule>& found) {
  found.push_back(ScheduleTable()(row));
}

StatusOr<std::vector<AddedSchedule>> WithTicks(Store& store, std::vector<AddedSchedule> schedules) {
  TimetableReader reader(store);
  for (AddedSchedule& one : schedules) {
    if (one.is_timer()) continue;
    ASSIGN_OR_RETURN(one.ticks, reader.Read(one.timetable));
  }
  return schedules;
}

}  // namespace

const Table<AddedSchedule>& ScheduleTable() {
  using S = AddedSchedule;
  static const Table<S> kTable(
      "schedules", "s",
      {Field<&S::row>("id"),
       Field<&S::id>("schedule_id"),
       Field<&S::flow_id>("flow_id"),
       Field<&S::name>("name"),
       Field<&S::state>("state"),
       Field<&S::revision>("revision"),
       {"is_timer", [](const S& item) { return Argument(item.is_timer()); },
        [](Row& row, S&) { row.Int(); }},
       Field<&S::at>("fires_at"),
       Field<&S::timetable>("timetable"),
       {"catch_up_window", [](const S& item) { return Argument(item.catch_up.window); },
        ReadWindow},
       Field<&S::catch_up, &CatchUp::max>("catch_up_max"),
       Field<&S::jitter>("jitter"),
       Field<&S::input>("input"),
       Field<&S::settings>("settings"),
       Field<&S::put_by>("put_by"),
       Field<&S::put_at>("put_at"),
       Field<&S::span, &Span::from>("since"),
       Field<&S::span, &Span::until>("until"),
       Field<&S::pause>("pause"),
       Field<&S::through>("through"),
       Field<&S::due_at>("due_at"),
       Field<&S::last_run>("last_run"),
       Field<&S::stretch>("stretch")});
  return kTable;
}

// A bitmap scan reads all that match, even for a LIMIT. The settings share the round trip of the
// first statement, and so its transaction.
Status ByIndex(Store& store, const std::function<Status()>& statements) {
  if (IsSqlite(store)) return statements();
  const auto allow_scans = [&](bool allows) {
    const auto setting = [](bool is_on) { return is_on ? "on" : "off"; };
    return store.db()
        .Ask<bool>(
            "SELECT set_config('enable_seqscan', $1, true), "
            "set_config('enable_bitmapscan', $2, true)",
            {setting(allows && !store.db().is_writing()), setting(allows)}, [](Row&, bool&) {})
        .status();
  };
  RETURN_IF_ERROR(allow_scans(false));
  RETURN_IF_ERROR(statements());
  ASSIGN_OR_RETURN(const io::SqlConnection* connection, store.db().Connection());
  return connection->in_transaction() ? allow_scans(true) : OkStatus();
}

Status QueryByIndex(Store& store, std::string_view statement, Arguments arguments,
                    const std::function<void(Row&)>& read) {
  return ByIndex(store, [&] { return store.db().Query(statement, arguments, read); });
}

StatusOr<std::vector<AddedSchedule>> SelectSchedules(Store& store, std::string_view rest,
                                                     Arguments arguments) {
  std::vector<AddedSchedule> found;
  RETURN_IF_ERROR(QueryByIndex(store, ScheduleTable().Select(rest), arguments,
                               [&](Row& row) { AddScheduleRow(row, found); }));
  return WithTicks(store, std::move(found));
}

// Given the names with IN, SQLite would first copy them to a temporary table, and PostgreSQL might
// go through all the flow's rows. Each name takes a probe for each state that has rows.
StatusOr<std::vector<AddedSchedule>> SelectSchedulesNamed(Store& store, const NamesByFlow& wanted,
                                                          Time ended_after) {
  constexpr char kStates[] =
      "SELECT state FROM (SELECT 0 AS state UNION ALL SELECT 1 UNION ALL SELECT 2) k "
      "WHERE (SELECT 1 FROM schedules WHERE flow_id = $2 AND state = k.state LIMIT 1) = 1";
  constexpr char kWanted[] =
      "s.flow_id = $2 AND s.state = k.state AND s.name = n.value AND "
      "(s.id + 0 = s.schedule_id OR s.until > $3)";
  static const std::string kOnSqlite = fmt::format(
      "SELECT {} FROM ({} LIMIT 3) k CROSS JOIN json_each($1) n CROSS JOIN schedules s WHERE {}",
      ScheduleTable().columns(), kStates, kWanted);
  static const std::string kOnPostgres = fmt::format(
      "SELECT found.* FROM unnest(ARRAY({1})) k (state), "
      "json_array_elements_text(CAST($1 AS JSON)) n (value), "
      "LATERAL (SELECT {0} FROM schedules s WHERE {2} OFFSET 0) found",
      ScheduleTable().columns(), kStates, kWanted);
  std::vector<Later<std::vector<AddedSchedule>>> asked;
  RETURN_IF_ERROR(ByIndex(store, [&]() -> Status {
    for (const auto& [flow, names] : wanted) {
      ASSIGN_OR_RETURN(asked.emplace_back(),
                       store.db().Ask<std::vector<AddedSchedule>>(
                           IsSqlite(store) ? kOnSqlite : kOnPostgres,
                           {ListOf(names), flow, ended_after}, AddScheduleRow));
    }
    return store.db().Await();
  }));
  std::vector<AddedSchedule> found;
  for (const auto& answer : asked) {
    ASSIGN_OR_RETURN(std::vector<AddedSchedule> some, answer());
    std::ranges::move(some, std::back_inserter(found));
  }
  return WithTicks(store, std::move(found));
}

Status LockSchedules(Store& store, std::vector<std::string> projects) {
  std::ranges::sort(projects);
  projects.erase(std::ranges::unique(projects).begin(), projects.end());
  Batch rows;
  for (const std::string& project : projects) rows.Add({project});
  return store.db().Run(
      "UPDATE projects SET schedule_revision = schedule_revision + 1 WHERE name = $1", rows);
}

Status NoteChangedFlows(Store& store, std::span<const std::pair<FlowId, std::string>> flows) {
  Batch rows;
  for (const auto& [flow, project] : flows) rows.Add({flow, project});
  return store.db().Run(
      "INSERT INTO schedule_flows (flow_id, project, revision) SELECT CAST($1 AS BIGINT), name, "
      "schedule_revision FROM projects WHERE name = $2 "
      "ON CONFLICT (flow_id) DO UPDATE SET revision = excluded.revision",
      rows);
}

StatusOr<Later<ScheduleWriter>> ScheduleWriter::AskFor(Store& store, size_t count) {
  ASSIGN_OR_RETURN(Later<int64_t> ids, store.db().AskForNewIds("schedules", count));
  return [&store, count, ids = std::move(ids)]() -> StatusOr<ScheduleWriter> {
    ASSIGN_OR_RETURN(const int64_t first, ids());
    ScheduleWriter writer(store, kAddedIds + first);
    ScheduleTable().Reserve(count, writer.added_);
    return writer;
  };
}

void ScheduleWriter::End(AddedSchedule& version, AddedSchedule::State state) const {
  version.state = state;
  // The leader's clock may be ahead of this one.
  const Time latest = std::max(version.through, version.span.from);
  version.span.until = IsFarAhead(latest, now_) ? now_ : std::max(now_, latest);
  if (version.is_timer()) {
    version.due_at = *version.at <= now_ ? version.at : std::nullopt;
  } else if (version.ticks) {
    version.due_at = version.DueAfter(version.through);
  }
  ++version.revision;
}

void ScheduleWriter::Supersede(AddedSchedule& latest, bool keeps_mark) {
  AddedSchedule& old = superseded_.emplace_back(latest);
  old.row = NewId();
  Time change = std::max(now_, IsFarAhead(old.span.until, now_) ? now_ : old.span.until);
  if (old.state == AddedSchedule::State::kListed) {
    // A timer that is moved must not fire twice, so its old instant is given up.
    End(old, old.is_timer() ? AddedSchedule::State::kRemoved : AddedSchedule::State::kReplaced);
    change = old.span.until;
  }
  latest.state = AddedSchedule::State::kListed;
  latest.span = {change};
  latest.stretch = 0;
  if (keeps_mark) {
    old.due_at.reset();
  } else {
    latest.through = change;
  }
  first_due_ = std::min(first_due_, old.due_at.value_or(first_due_));
  // An instant that never came explains no record, and a timeout may be put off all day long.
  if (old.is_timer() && !old.due_at && old.last_run == 0) superseded_.pop_back();
}

void ScheduleWriter::Add(const std::string& project, const AddedSchedule& latest) {
  ScheduleTable().Add(latest, latest.revision == 0 ? added_ : changed_);
  if (flows_.empty() || flows_.back().first != latest.flow_id)
    flows_.emplace_back(latest.flow_id, project);
  first_due_ = std::min(first_due_, latest.due_at.value_or(first_due_));
}

Status ScheduleWriter::Write() {
  static const std::string kReplace = ScheduleTable().Replacing("(id)");
  for (const AddedSchedule& old : superseded_) ScheduleTable().Add(old, added_);
  RETURN_IF_ERROR(store_.db().Insert(ScheduleTable().target(), added_).status());
  RETURN_IF_ERROR(store_.db().Insert(ScheduleTable().target(), changed_, kReplace).status());
  if (first_due_ < now_ + kWorthAWake) store_.WakeServers();
  return NoteChangedFlows(store_, flows_);
}

}  // namespace cronwright::store
