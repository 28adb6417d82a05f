#include "store/schedules/due_schedules.h"

#include <algorithm>

#include <absl/container/flat_hash_map.h>

#include "store/db/number_rows.h"
#include "store/db/upkeep.h"
#include "store/runs/records.h"
#include "store/schedules/schedule_table.h"
#include "store/schedules/timetable_reader.h"

namespace cronwright::store {
namespace {

// The rows of one lane that are due, and then the first that is not. It takes the time as $2, and
// the question as {1} to {4}.
constexpr char kPageOfLane[] =
    "SELECT * FROM (SELECT {0}, CASE WHEN {4} > 0 AND s.last_run > 0 THEN (SELECT CASE WHEN {4} = "
    "2 "
    "THEN finished_at ELSE started_at END FROM runs WHERE id = s.last_run) END AS busy_until "
    "FROM schedules s WHERE s.flow_id = {1} AND s.is_timer = {2} AND s.due_at <= $2 "
    "ORDER BY s.due_at, s.id LIMIT {3}) AS due "
    "UNION ALL SELECT * FROM (SELECT {0}, CAST(NULL AS BIGINT) AS busy_until FROM schedules s "
    "WHERE s.flow_id = {1} AND s.is_timer = {2} AND s.due_at > $2 ORDER BY s.due_at, s.id "
    "LIMIT 1) AS coming";

void AddToPage(Row& row, Time now, DuePage& page) {
  DueSchedule& one = page.due.emplace_back();
  ScheduleTable().Read(row, one.schedule);
  one.busy_until = row.MaybeInstant();
  if (*one.schedule.due_at <= now) return;
  page.next_due = *one.schedule.due_at;
  page.due.pop_back();
}

// SQLite has no lateral join, and no round trips to save.
Status ReadLanes(Store& store, std::span<const DueQuestion> questions, Time now,
                 std::vector<DuePage>& pages) {
  const std::string& columns = ScheduleTable().columns();
  if (HasOneWriter(store)) {
    static const std::string kStatement = fmt::format(kPageOfLane, columns, "$1", "$3", "$4", "$5");
    for (size_t i = 0; i < questions.size(); ++i) {
      const auto& [lane, limit, busy_until] = questions[i];
      RETURN_IF_ERROR(store.db().Query(kStatement,
                                       {lane.flow_id, now, lane.has_timers, limit, busy_until},
                                       [&](Row& row) { AddToPage(row, now, pages[i]); }));
    }
    return OkStatus();
  }
  NumberRows rows;
  int64_t place = 0;
  for (const auto& [lane, limit, busy_until] : questions) {
    rows.Add({place++, lane.flow_id, lane.has_timers, limit, static_cast<int64_t>(busy_until)});
  }
  return QueryByIndex(
      store,
      fmt::format("WITH t (place, flow, lane, most, busy) AS ({}) SELECT t.place, page.* FROM t "
                  "CROSS JOIN LATERAL ({}) AS page ORDER BY t.place, page.due_at, page.id",
                  NumberRows::Select(store.db().dialect(), 5),
                  fmt::format(kPageOfLane, columns, "t.flow", "t.lane", "t.most", "t.busy")),
      {rows.json(), now}, [&](Row& row) { AddToPage(row, now, pages.at(row.Int())); });
}

}  // namespace

StatusOr<std::vector<ScheduleNews>> ReadScheduleNews(
    Store& store, std::span<const std::pair<std::string, int64_t>> seen) {
  std::vector<ScheduleNews> news(seen.size());
  if (seen.empty()) return news;
  absl::flat_hash_map<std::string, size_t> places;
  std::vector<std::string> names, first_time;
  int64_t oldest = seen.front().second;
  for (const auto& [name, revision] : seen) {
    places[name] = names.size();
    names.push_back(name);
    if (revision == 0) first_time.push_back(name);
    oldest = std::min(oldest, revision);
  }
  // A flow that is gone with all its schedules may have waiting ticks yet to be put on record.
  RETURN_IF_ERROR(QueryByIndex(
      store,
      "SELECT name, schedule_revision, 0 FROM projects WHERE name @listed UNION ALL "
      "SELECT s.project, s.revision, s.flow_id FROM schedule_flows s WHERE s.project @listed AND "
      "s.revision > $2 AND ((SELECT deployed + active FROM flows WHERE id = s.flow_id) = 2 OR "
      "(SELECT MIN(name) FROM schedules WHERE flow_id = s.flow_id AND state = 0) IS NULL)",
      {ListOf(names), oldest}, [&](Row& row) {
        const size_t place = places.at(row.Text());
        const int64_t revision = row.Int();
        if (const FlowId flow = row.Int(); flow == 0) {
          news[place].revision = revision;
        } else if (revision > seen[place].second) {
          news[place].flows.push_back(flow);
        }
      }));
  if (first_time.empty()) return news;
  RETURN_IF_ERROR(store.db().Query(
      "SELECT project, flow_id, kind, since, until FROM schedule_gaps WHERE project @listed "
      "ORDER BY since",
      {ListOf(first_time)}, [&](Row& row) {
        std::vector<ScheduleGap>& gaps = news[places.at(row.Text())].gaps;
        gaps.push_back(
            {row.Int(), static_cast<ScheduleGap::Kind>(row.Int()), {row.Instant(), row.Instant()}});
      }));
  return news;
}

StatusOr<std::vector<DuePage>> ReadDueSchedules(Store& store,
                                                std::span<const DueQuestion> questions, Time now) {
  std::vector<DuePage> pages(questions.size());
  if (questions.empty()) return pages;
  for (size_t i = 0; i < pages.size(); ++i) pages[i].lane = questions[i].lane;
  RETURN_IF_ERROR(ReadLanes(store, questions, now, pages));

  TimetableReader reader(store);
  absl::flat_hash_map<RunId, DueSchedule*> by_stretch;
  std::vector<RunId> stretches;
  for (DuePage& page : pages) {
    for (DueSchedule& one : page.due) {
      if (one.schedule.is_timer()) continue;
      ASSIGN_OR_RETURN(one.schedule.ticks, reader.Read(one.schedule.timetable));
      if (one.schedule.stretch != 0)
        by_stretch[stretches.emplace_back(one.schedule.stretch)] = &one;
    }
  }
  if (stretches.empty()) return pages;
  RETURN_IF_ERROR(store.db().Query(
      RecordTable().Select("WHERE r.status + 0 = @skipped AND r.id " + AmongIds(store, "$1")),
      {IdList(stretches)}, [&](Row& row) {
        auto record = std::make_unique<Record>(ReadRecord(row));
        DueSchedule& owner = *by_stretch.at(record->id);
        if (owner.schedule.id == record->entry_id) owner.stretch = std::move(record);
      }));
  return pages;
}

StatusOr<size_t> CountDueSchedules(Store& store, std::span<const DueQuestion> questions, Time now,
                                   size_t most) {
  size_t count = 0;
  if (questions.empty()) return count;
  NumberRows rows;
  for (const DueQuestion& one : questions)
    rows.Add({one.lane.flow_id, one.lane.has_timers, one.limit});
  // SQLite takes no column for a LIMIT.
  const size_t largest = std::ranges::max(questions, {}, &DueQuestion::limit).limit;
  RETURN_IF_ERROR(QueryByIndex(
      store,
      fmt::format("WITH t (flow, lane, most) AS ({}) SELECT most, (SELECT COUNT(*) FROM (SELECT 1 "
                  "FROM schedules WHERE flow_id = flow AND is_timer = lane AND due_at <= $2 "
                  "LIMIT $3) AS due) FROM t",
                  NumberRows::Select(store.db().dialect(), 3)),
      {rows.json(), now, std::min(most, largest)},
      [&](Row& row) { count += std::min({row.Int(), row.Int()}); }));
  return count;
}

StatusOr<std::vector<FailingSchedules>> ReadFailingSchedules(Store& store,
                                                             std::span<const FlowId> flows) {
  std::vector<FailingSchedules> answers(flows.size());
  if (flows.empty()) return answers;
  NumberRows rows;
  for (size_t i = 0; i < flows.size(); ++i) {
    answers[i].flow_id = flows[i];
    rows.Add({static_cast<int64_t>(i), flows[i]});
  }
  RETURN_IF_ERROR(store.db().Query(
      fmt::format(
          "WITH t (place, flow) AS ({}), worst AS MATERIALIZED (SELECT place, flow, (SELECT run_id "
          "FROM failing_schedules WHERE flow_id = flow ORDER BY failures DESC, run_id DESC LIMIT "
          "1) "
          "AS run FROM t) SELECT place, (SELECT COUNT(*) FROM (SELECT 1 FROM failing_schedules "
          "WHERE flow_id = flow LIMIT $2) AS some_of_them), (SELECT MAX(failures) FROM "
          "failing_schedules WHERE flow_id = flow), {} FROM worst CROSS JOIN runs r "
          "WHERE r.id = worst.run",
          NumberRows::Select(store.db().dialect(), 2), RecordTable().columns()),
      {rows.json(), FailingSchedules::kMaxCount}, [&](Row& row) {
        FailingSchedules& answer = answers.at(row.Int());
        answer = {answer.flow_id, row.Int(), row.Int(), ReadRecord(row)};
      }));
  return answers;
}

}  // namespace cronwright::store
