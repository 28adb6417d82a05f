// The contract that both databases keep. It runs on PostgreSQL too when CRONWRIGHT_TEST_POSTGRES
// names a database, whose store it wipes; tests/test_stores.py does that.

#include <array>
#include <cstdlib>
#include <deque>
#include <filesystem>
#include <map>
#include <random>
#include <thread>

#include <absl/time/clock.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/digest.h"
#include "base/instants.h"
#include "base/invariant.h"
#include "schedule/calendar.h"
#include "store/cluster/clock_correction.h"
#include "store/cluster/pulse.h"
#include "store/cluster/replicas.h"
#include "store/db/database.h"
#include "store/db/schema.h"
#include "store/projects/deploy.h"
#include "store/projects/flows.h"
#include "store/retention/copy.h"
#include "store/runs/commit.h"
#include "store/runs/history.h"
#include "store/runs/offers.h"
#include "store/runs/runs.h"
#include "store/values/durable_values.h"

namespace cronwright::store {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

#define ASSERT_OK(...) ASSERT_EQ((__VA_ARGS__), OkStatus())

Project ProjectOf(const schedule::Spec& spec, int64_t kept_runs = 100) {
  Project project{.name = "p",
                  .files = {.path = "/p.yaml", .contents = {{"p.yaml", std::string("\xFF\0", 2)}}}};
  const auto timetable = schedule::Timetable::Compile(spec).value();
  project.flows.push_back(
      {.name = "f",
       .entries = {{timetable.Identity(), timetable, {}, {}, std::make_shared<Source>()}},
       .policy = std::make_shared<FlowPolicy>(FlowPolicy{.retention = {.runs = kept_runs}})});
  project.flows_by_name["f"] = &project.flows.back();
  return project;
}

class StoreTest : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    address_ = GetParam().empty() ? (folder_ / "state.db").string() : GetParam();
    if (!GetParam().empty()) ASSERT_OK(Open()->db().Run("DROP SCHEMA cronwright CASCADE"));
    store_ = Open();
    ASSERT_OK(Deploy(*store_, ProjectOf({"* * * * * *"}), "ann").status());
    fence_ = LeadAs(1);
  }
  void TearDown() override {
    std::filesystem::remove_all(folder_);
    EXPECT_EQ(BrokenInvariants(), 0);
  }

  std::unique_ptr<Store> Open() { return Store::Open(address_, {.creates = true}).value(); }
  StatusOr<Fence> TryToLead(const StoredProject& seen, ReplicaId replica) {
    return Lead(*store_, std::vector{Fence{seen.name, seen.epoch}}, replica).value().front();
  }
  Fence LeadAs(ReplicaId replica) {
    return TryToLead(*FindProject(*store_, "p").value(), replica).value();
  }
  ProjectState StateAt(const Fence& fence) {
    return LoadStates(*store_, std::vector{fence}).value().front().value();
  }
  std::vector<Notice> NoticesOf(const std::string& project) {
    return ReadNotices(*store_, std::vector{project}).value()[project];
  }

  Record Tick(int second, RunStatus status = RunStatus::kRunning) {
    return {.flow_id = 1,
            .entry_id = 1,
            .status = status,
            .scheduled_at = start_ + absl::Seconds(second),
            .replica = 1};
  }

  StatusOr<std::vector<size_t>> Write(std::vector<Record*> records, int through = 0) {
    const ProjectChanges changes{.records = std::move(records),
                                 .accounted_through = start_ + absl::Seconds(through)};
    return Commit(*store_, {fence_, changes});
  }

  std::vector<RunId> Ids(const RunFilter& filter) {
    std::vector<RunId> ids;
    EXPECT_TRUE(VisitRuns(*store_, filter, [&](const NamedRecord& record) {
                  ids.push_back(record.id);
                }).ok());
    return ids;
  }

  RunStatus StatusOf(const Record& record) { return FindRun(*store_, record.id).value()->status; }

  const std::filesystem::path folder_ = std::filesystem::temp_directory_path() / RandomHex(8);
  const Time start_ = WholeSecond(Now()) + absl::Minutes(10);
  std::string address_;
  std::unique_ptr<Store> store_;
  Fence fence_;
};

TEST_P(StoreTest, RefusesASecondClaimAndTakesTheRest) {
  Record first = Tick(1), again = Tick(1), other = Tick(2), retry = Tick(1).NextAttempt();
  EXPECT_THAT(Write({&first}).value(), IsEmpty());
  EXPECT_THAT(Write({&other, &again, &retry}).value(), ElementsAre(1));
  EXPECT_THAT(Ids({}), ElementsAre(retry.id, other.id, first.id));
}

TEST_P(StoreTest, FindsEachSecondClaimAmongMany) {
  Record early = Tick(7), late = Tick(98);
  ASSERT_OK(Write({&early, &late}).status());
  std::vector<Record> ticks(100);
  std::vector<Record*> all(ticks.size());
  for (int i = 0; i < 100; ++i) all[i] = &(ticks[i] = Tick(i == 40 ? 39 : i));
  EXPECT_THAT(Write(all).value(), ElementsAre(7, 40, 98));
  EXPECT_EQ(Ids({}).size(), 99);
}

TEST_P(StoreTest, EachSubmissionOfACommitHasItsOwnVerdict) {
  Record first = Tick(1), deposed = Tick(2), fresh = Tick(3), again = Tick(1);
  const ProjectChanges changes[] = {{{&first}}, {{&deposed}}, {{&fresh, &again}}};
  const Fence old = std::exchange(fence_, LeadAs(2));
  const Submission submissions[] = {{fence_, changes[0]}, {old, changes[1]}, {fence_, changes[2]}};
  const std::vector<Verdict> verdicts = Commit(*store_, submissions).value();
  EXPECT_THAT(verdicts[0].value(), IsEmpty());
  EXPECT_TRUE(IsOutOfDate(verdicts[1].status()));
  EXPECT_THAT(verdicts[2].value(), ElementsAre(1));
  EXPECT_THAT(Ids({}), ElementsAre(fresh.id, first.id));
}

TEST_P(StoreTest, AClaimThatIsFlushedCountsOnlyOnceItIsCommitted) {
  const auto other = Open();
  for (const Status& end : {Failure("given up"), OkStatus()}) {
    Record tick = Tick(1);
    const Status status = store_->Transaction([&] {
      EXPECT_THAT(Write({&tick}).value(), IsEmpty());
      EXPECT_EQ(store_->Flush(), OkStatus());
      EXPECT_THAT(ListRuns(*other, {}).value(), IsEmpty());
      return end;
    });
    EXPECT_EQ(status, end);
    EXPECT_EQ(ListRuns(*other, {}).value().size(), end.ok() ? 1 : 0);
  }
}

TEST_P(StoreTest, ADeposedLeaderWritesNothing) {
  const StoredProject seen = *FindProject(*store_, "p").value();
  LeadAs(2);
  Record tick = Tick(1);
  EXPECT_TRUE(IsOutOfDate(Write({&tick}).status()));
  EXPECT_TRUE(IsOutOfDate(TryToLead(seen, 3).status()));
  EXPECT_THAT(Ids({}), IsEmpty());
}

TEST_P(StoreTest, ADeployFencesOnlyIfItChangesSomething) {
  EXPECT_FALSE(Deploy(*store_, ProjectOf({"* * * * * *"}), "ann").value().changed);
  ASSERT_OK(Write({}).status());
  const auto calendar = schedule::Calendar::Build({"weekends", {absl::Weekday::sunday}}).value();
  const Project changed = ProjectOf({.expression = "@daily", .calendar = calendar});
  EXPECT_EQ(Deploy(*store_, changed, "ann").value().version, 2);
  EXPECT_TRUE(IsOutOfDate(Write({}).status()));
  EXPECT_TRUE(ReadFiles(*store_, "p", 2).value() == changed.files);
  const std::vector<Period> periods = ListPeriods(*store_, 1).value();
  ASSERT_EQ(periods.size(), 2);
  EXPECT_EQ(periods[0].span.until, periods[1].span.from);
  EXPECT_EQ(periods[1].timetable.calendar()->name(), "weekends");
}

TEST_P(StoreTest, ANewLeaderLearnsOfOpenRecordsAndOfClaimsAhead) {
  Record done = Tick(1, RunStatus::kSucceeded), stretch = Tick(2, RunStatus::kSkipped),
         running = Tick(6);
  ASSERT_OK(Write({&done, &stretch, &running}).status());
  stretch.count = 3;
  stretch.last_scheduled_at = start_ + absl::Seconds(4);
  ASSERT_OK(Write({&stretch}, 3).status());
  const ProjectState state = StateAt(LeadAs(2));
  EXPECT_EQ(state.accounted_through, start_ + absl::Seconds(3));
  EXPECT_EQ(state.claims.size(), 2);
  ASSERT_EQ(state.open.size(), 1);
  EXPECT_EQ(state.open[0].id, running.id);
  const Time middle = start_ + absl::Seconds(3);
  EXPECT_EQ(ListRunsAt(*store_, {{{1, middle}}}).value().at(0).count, 3);
}

TEST_P(StoreTest, AnEndIsFinal) {
  Record run = Tick(1);
  ASSERT_OK(Write({&run}).status());
  run.status = RunStatus::kInterrupted;
  run.finished_at = start_;
  ASSERT_OK(Write({&run}).status());
  Record late = run;
  late.stored_status = RunStatus::kRunning;
  late.status = RunStatus::kSucceeded;
  ASSERT_OK(EndRuns(*store_, std::array{ProjectRecords{"p", {&late, 1}}}));
  EXPECT_EQ(StatusOf(run), RunStatus::kInterrupted);
  EXPECT_FALSE(Cancel(*store_, "p", run.id, "").value());
  EXPECT_THAT(NoticesOf("p"), IsEmpty());
}

TEST_P(StoreTest, AnExceptionRollsItsTransactionBack) {
  Record lost = Tick(1), kept = Tick(2);
  EXPECT_ANY_THROW(store_
                       ->Transaction([&]() -> Status {
                         RETURN_IF_ERROR(Write({&lost}).status());
                         throw std::bad_alloc();
                       })
                       .IgnoreError());
  ASSERT_OK(Write({&kept}).status());
  const std::vector<NamedRecord> seen = ListRuns(*Open(), {}).value();
  ASSERT_EQ(seen.size(), 1);
  EXPECT_EQ(seen[0].scheduled_at, kept.scheduled_at);
}

TEST_P(StoreTest, ACancelledRecordCannotStart) {
  Record queued = Tick(1, RunStatus::kQueued);
  ASSERT_OK(Enqueue(*store_, "p", {&queued, 1}));
  EXPECT_TRUE(Cancel(*store_, "p", queued.id, "no").value());
  queued.status = RunStatus::kRunning;
  EXPECT_THAT(Write({&queued}).value(), ElementsAre(0));
  const std::vector<Notice> notices = NoticesOf("p");
  EXPECT_EQ(notices.size(), 2);
  EXPECT_TRUE(AskForPulse(*store_, 1).value()().value().has_notices);
  EXPECT_FALSE(AskForPulse(*store_, 2).value()().value().has_notices);
  ASSERT_OK(Commit(*store_, {fence_, {}, {}, notices}).status());
  EXPECT_FALSE(AskForPulse(*store_, 1).value()().value().has_notices);
  EXPECT_THAT(NoticesOf("p"), IsEmpty());
}

TEST_P(StoreTest, AnOfferIsRecalledOnlyByItsLeaderAndIfItIsNotTaken) {
  Record taken = Tick(-3600, RunStatus::kQueued), left = Tick(-3599, RunStatus::kQueued);
  taken.Offer(7);
  left.Offer(8);
  taken.version = left.version = 1;
  ASSERT_OK(Write({&taken, &left}).status());
  EXPECT_EQ(TakeOffers(*store_, std::array{VersionName{"p", 1}}, 7, 10).value().size(), 1);
  const std::array ids = {taken.id, left.id};
  const auto recall = [&](const Fence& fence) {
    return RecallOffers(*store_, std::array{Recall{fence, ids}}).value().at(0);
  };
  EXPECT_THAT(recall({"p", fence_.epoch - 1}), IsEmpty());
  EXPECT_EQ(recall(fence_), std::vector{left.id});
  EXPECT_THAT(AskForOffers(*store_, 0).value()().value(), IsEmpty());
}

TEST_P(StoreTest, AnOfferIsTakenOnceOnItsVersionAndNeverEarly) {
  Record offer = Tick(-3600, RunStatus::kQueued), ahead = Tick(1, RunStatus::kQueued);
  offer.replica = ahead.replica = kOnOffer;
  offer.offered_to = ahead.offered_to = 7;
  offer.version = ahead.version = 1;
  ASSERT_OK(Write({&offer, &ahead}).status());
  EXPECT_THAT(TakeOffers(*store_, std::array{VersionName{"p", 2}}, 7, 10).value(), IsEmpty());
  EXPECT_THAT(TakeOffers(*store_, std::array{VersionName{"p", 1}}, 8, 10).value(), IsEmpty());
  EXPECT_EQ(TakeOffers(*store_, std::array{VersionName{"p", 1}}, 7, 10).value().size(), 1);
  EXPECT_THAT(TakeOffers(*Open(), std::array{VersionName{"p", 1}}, 7, 10).value(), IsEmpty());
  EXPECT_TRUE(Cancel(*store_, "p", offer.id, "enough").value());
  EXPECT_EQ(ListStopRequests(*store_, 7).value().at(0).reason, "enough");
  ASSERT_OK(GiveBack(*store_, offer.id, 7));
  EXPECT_EQ(StatusOf(offer), RunStatus::kQueued);
  EXPECT_TRUE(IsOutOfDate(Write({}).status()));
}

TEST_P(StoreTest, ListsAcrossGapsInTheIds) {
  std::vector<Record> records;
  for (int i = 0; i < 5; ++i) {
    ASSERT_OK(store_->Transaction([&] { return store_->db().NewIds("runs", 100'000).status(); }));
    ASSERT_OK(
        Write({&records.emplace_back(Tick(i, i % 2 ? RunStatus::kFailed : RunStatus::kSucceeded))})
            .status());
  }
  const auto id = [&](int i) { return records[i].id; };
  EXPECT_THAT(Ids({.flow = 1, .limit = 3}), ElementsAre(id(4), id(3), id(2)));
  EXPECT_THAT(Ids({.flow = 1, .status = RunStatus::kFailed}), ElementsAre(id(3), id(1)));
  EXPECT_THAT(Ids({.projects = {"p"}, .status = RunStatus::kFailed, .before = id(3)}),
              ElementsAre(id(1)));
  EXPECT_THAT(Ids({.since = records[1].scheduled_at}), ElementsAre(id(4), id(3), id(2), id(1)));
  EXPECT_THAT(Ids({.after = id(3)}), ElementsAre(id(4)));
  EXPECT_THAT(Ids({.projects = {"other"}}), IsEmpty());
}

TEST_P(StoreTest, RewindVoidsTheFutureButForWhatRan) {
  Record missed = Tick(1, RunStatus::kMissed), ran = Tick(9000, RunStatus::kSucceeded),
         skipped = Tick(9001, RunStatus::kSkipped);
  missed.count = 8999;
  missed.last_scheduled_at = start_ + absl::Seconds(8999);
  ASSERT_OK(Write({&missed, &ran, &skipped}, 9001).status());
  EXPECT_EQ(RewindIfAhead(*store_, {&fence_, 1}, start_ + absl::Seconds(10)).value().at(0),
            absl::Seconds(8991));
  EXPECT_THAT(Ids({}), ElementsAre(ran.id, missed.id));
  EXPECT_EQ(FindRun(*store_, missed.id).value()->count, 10);
  EXPECT_EQ(StateAt(fence_).claims.size(), 1);
}

TEST_P(StoreTest, KnowsItsReplicas) {
  Replica replica{.name = "one", .projects = {"p", "q"}};
  ASSERT_OK(AddReplica(*store_, replica));
  EXPECT_TRUE(ExpelDeadReplicas(*Open()).value().at(0).WouldRun("q"));
  replica.state = Replica::State::kGone;
  EXPECT_TRUE(Heartbeat(*store_, replica).value());
  EXPECT_FALSE(Heartbeat(*store_, replica).value());
  EXPECT_THAT(ListReplicas(*store_).value(), IsEmpty());
}

TEST_P(StoreTest, ThePulseShowsAReplicaThatHasRejoinedAndLeftAgain) {
  Replica serving{.name = "one"};
  ASSERT_OK(AddReplica(*store_, serving));
  Replica gone = serving;
  gone.state = Replica::State::kGone;
  ASSERT_TRUE(Heartbeat(*store_, gone).value());
  const Pulse::Mark before = AskForPulse(*store_, 0).value()().value().mark;
  ASSERT_TRUE(Rejoin(*store_, serving).value());
  ASSERT_TRUE(Heartbeat(*store_, gone).value());
  EXPECT_NE(AskForPulse(*store_, 0).value()().value().mark, before);
}

TEST_P(StoreTest, ValuesExpireAndTakeAnyKey) {
  const ValueKey key{"p", "s", std::string("a\0\xFF", 3)};
  ASSERT_OK(WriteValue(*store_, {key, "1"}));
  EXPECT_EQ(DurableValues(address_).Read(key).value(), "1");
  EXPECT_EQ(ReadValue(*store_, {"q", key.store, key.key}).value(), std::nullopt);
  ASSERT_OK(WriteValue(*store_, {key, "2", absl::Seconds(-1)}));
  EXPECT_EQ(ReadValue(*store_, key).value(), std::nullopt);
}

TEST_P(StoreTest, AValueThatIsRefusedFailsNoOtherWriter) {
  ASSERT_OK(store_->db().Run("CREATE UNIQUE INDEX refusing ON stored_values (json)"));
  ASSERT_OK(WriteValue(*store_, {{"p", "s", "first"}, "3"}));
  DurableValues values(address_);
  std::array<Status, 16> results;
  {
    std::vector<std::jthread> writers;
    // They queue up behind this lock, and so share a commit.
    ASSERT_OK(store_->Transaction([&] {
      Status locked = WriteValue(*store_, {{"p", "s", "0"}, "-1"});
      locked.Update(store_->Flush());
      for (size_t i = 0; i < results.size(); ++i) {
        writers.emplace_back([&, i, text = std::to_string(i)] {
          results[i] = values.Write({"p", "s", text}, text, std::nullopt);
        });
        absl::SleepFor(absl::Milliseconds(2));
      }
      return locked;
    }));
  }
  for (size_t i = 0; i < results.size(); ++i) {
    const std::string text = std::to_string(i);
    EXPECT_EQ(results[i].ok(), i != 3) << i;
    EXPECT_EQ(values.Read({"p", "s", text}).value(), i != 3 ? std::optional(text) : std::nullopt);
  }
}

TEST_P(StoreTest, CopiesWholeAndOnlyIntoANewStore) {
  Record tick = Tick(1);
  ASSERT_OK(Write({&tick}).status());
  const auto copy = Store::Open(folder_ / "copy.db", {.creates = true}).value();
  ASSERT_OK(CopyStore(*store_, *copy).status());
  EXPECT_EQ(FindRun(*copy, tick.id).value()->flow, "f");
  EXPECT_TRUE(ReadFiles(*copy, "p", 1).value() == ReadFiles(*store_, "p", 1).value());
  EXPECT_THAT(MessageOf(CopyStore(*store_, *copy).status()), HasSubstr("in use already"));
}

TEST_P(StoreTest, AWriteThatFailsEndsItsTransactionWhereverThatShows) {
  Database& db = store_->db();
  ASSERT_OK(db.Run("CREATE TABLE numbers (n BIGINT PRIMARY KEY)"));
  const auto add = [&](int n) { return db.Run("INSERT INTO numbers VALUES ($1)", {n}); };
  const auto list = [&] { return db.List("SELECT n FROM numbers ORDER BY n", {}, &Row::Int); };
  const auto raise = [&] { return db.Run("UPDATE numbers SET n = n + 10"); };
  const std::function<Status()> sequels[] = {OkStatus, raise, [&] { return list().status(); },
                                             [&] { return store_->Flush(); },
                                             [&] {
                                               list().status().IgnoreError();
                                               return OkStatus();
                                             }};
  for (const auto& sequel : sequels) {
    const Status status = store_->Transaction([&]() -> Status {
      store_->WakeServers();
      RETURN_IF_ERROR(add(1));
      RETURN_IF_ERROR(add(1));
      return sequel();
    });
    EXPECT_TRUE(absl::IsAlreadyExists(status)) << status;
    EXPECT_THAT(list().value(), IsEmpty());
  }
  // Its first use was skipped, and so was its preparation.
  ASSERT_OK(store_->Transaction([&] { return add(2).ok() ? raise() : Failure("not added"); }));
  EXPECT_THAT(list().value(), ElementsAre(12));
}

TEST_P(StoreTest, RowsComeBackAsTheyWereInsertedHoweverManyAndWhateverTheyHold) {
  using Cells = std::tuple<std::optional<int64_t>, std::optional<std::string>, std::string>;
  Database& db = store_->db();
  ASSERT_OK(db.Run(
      fmt::format("CREATE TABLE mixed (id BIGINT, n BIGINT, t TEXT, b {})", db.dialect().blob)));
  const std::array<std::string_view, 11> pieces = {"\"", "NULL", "{", "}",  ",",    " ",
                                                   "\n", "'",    "é", "\\", "\\x41"};
  std::mt19937_64 random(1);
  for (size_t round = 0; round < 40; ++round) {
    // In every other round no cell has a backslash.
    const auto text = [&] {
      std::string made;
      while (random() % 3 != 0) made += pieces.at(random() % (pieces.size() - 2 * (round % 2)));
      return made;
    };
    std::deque<Cells> written;
    Batch rows;
    for (size_t count = round < 2 ? 5000 : 1 + random() % 50; written.size() < count;) {
      auto& [number, words, bytes] = written.emplace_back(std::nullopt, std::nullopt, text());
      if (random() % 8 < round % 5) number = static_cast<int64_t>(random());
      if (random() % 8 != 0) words = text();
      rows.Add({written.size(), number, words, bytes});
    }
    ASSERT_OK(db.Run("DELETE FROM mixed"));
    EXPECT_EQ(db.Insert("mixed (id, n, t, b)", rows).value()().value(), written.size());
    const auto read = [](Row& row) {
      Cells cells{row.MaybeInt(), row.Text(), row.Text()};
      if (row.Flag()) std::get<1>(cells).reset();
      return cells;
    };
    EXPECT_THAT(
        db.List("SELECT n, t, b, CASE WHEN t IS NULL THEN 1 END FROM mixed ORDER BY id", {}, read)
            .value(),
        testing::ElementsAreArray(written));
  }
}

TEST_P(StoreTest, ChangesByKeyHoldAndAreCountedAsIfMadeOneByOne) {
  using Cells = std::tuple<int64_t, int64_t, std::string>;
  Database& db = store_->db();
  ASSERT_OK(db.Run("CREATE TABLE keyed (id BIGINT PRIMARY KEY, n BIGINT, t TEXT)"));
  std::mt19937_64 random(2);
  std::map<int64_t, Cells> expected;
  Batch first;
  for (int64_t id = 0; id < 20'000; ++id) {
    expected[id] = {id, 0, ""};
    first.Add({id, 0, ""});
  }
  ASSERT_OK(db.Insert("keyed (id, n, t)", first).status());
  for (int round = 0; round < 30; ++round) {
    const bool deletes = round % 5 == 4;
    const std::array<std::string_view, 4> texts = {"", "NULL", "\"$1, {é}", round % 4 ? "" : "\\"};
    Batch rows;
    std::vector<int64_t> counts;
    // In every third round some keys come twice.
    int64_t id = 0;
    for (size_t size = round < 3 ? 8000 : random() % 40; counts.size() < size;) {
      id += static_cast<int64_t>(random() % 4) + (round % 3 == 0 ? 0 : 1);
      const auto n = static_cast<int64_t>(random() % 3);
      const std::string_view text = texts.at(random() % texts.size());
      deletes ? rows.Add({id, n}) : rows.Add({id, n, text});
      const bool holds = expected.contains(id) && std::get<1>(expected[id]) == n;
      counts.push_back(holds ? 1 : 0);
      if (holds) expected[id] = {id, (n + 1) % 3, std::string(text)};
      if (holds && deletes) expected.erase(id);
    }
    const KeyedChange change = {
        deletes ? "DELETE FROM keyed" : "UPDATE keyed SET n = (n + 1) % 3, t = $3", "id", "n = $2"};
    ASSERT_OK(store_->Transaction([&] {
      EXPECT_EQ(db.Post(change, rows).value()().value(), counts);
      return OkStatus();
    }));
  }
  std::map<int64_t, Cells> found;
  ASSERT_OK(db.Query("SELECT id, n, t FROM keyed", {}, [&](Row& row) {
    const Cells cells{row.Int(), row.Int(), row.Text()};
    found[std::get<0>(cells)] = cells;
  }));
  EXPECT_TRUE(found == expected);
}

TEST_P(StoreTest, SlowStatementsInARowAreNotTakenForASilentServer) {
  if (GetParam().empty()) GTEST_SKIP() << "SQLite has no server";
  const auto connection = io::OpenPostgres(address_, {.reply_timeout = absl::Seconds(1)}).value();
  for (int round = 0; round < 2; ++round) {
    for (int i = 0; i < 8; ++i)
      ASSERT_OK(connection->SendAhead("SELECT pg_sleep(0.15)", {}, 0, nullptr));
    ASSERT_OK(connection->Await());
  }
  // However quick a write has been, it may yet have to wait.
  for (const double seconds : {0.0, 0.0, 0.15}) {
    const std::array<io::SqlValue, 1> wait = {seconds};
    for (int i = 0; i < 8; ++i) {
      ASSERT_OK(connection->SendAhead(
          "UPDATE cronwright.projects SET path = path || CAST(pg_sleep($1) AS TEXT)", wait, 0,
          nullptr));
    }
    ASSERT_OK(connection->Await());
  }
}

TEST_P(StoreTest, WritesThatWereNotYetSentAreRolledBackToo) {
  const Status status = store_->Transaction([&]() -> Status {
    RETURN_IF_ERROR(WriteFact(*store_, "colour", "red"));
    return Invalid("second thoughts");
  });
  EXPECT_EQ(status, Invalid("second thoughts"));
  ASSERT_OK(store_->Transaction([&] { return WriteFact(*store_, "shape", "round"); }));
  EXPECT_EQ(ReadFact(*Open(), "colour").value(), std::nullopt);
  EXPECT_EQ(ReadFact(*Open(), "shape").value(), "round");
}

TEST_P(StoreTest, ResultsThatComeLaterAreThoseOfTheirOwnPlaceInTheOrder) {
  Database& db = store_->db();
  const auto ask = [&] {
    return db
        .Ask<std::string>("SELECT value FROM cronwright WHERE name = $1", {"colour"},
                          [](Row& row, std::string& colour) { colour = row.Text(); })
        .value();
  };
  Batch names;
  for (const char* name : {"shape", "colour"}) names.Add({name});
  const Later<std::string> before = ask();
  ASSERT_OK(store_->Transaction([&]() -> Status {
    RETURN_IF_ERROR(WriteFact(*store_, "colour", "red"));
    const Later<std::string> between = ask();
    ASSIGN_OR_RETURN(const auto deleted, db.Post("DELETE FROM cronwright WHERE name = $1", names));
    EXPECT_EQ(ask()().value(), "");
    EXPECT_THAT(deleted().value(), ElementsAre(0, 1));
    EXPECT_EQ(between().value(), "red");
    return OkStatus();
  }));
  EXPECT_EQ(before().value(), "");
}

TEST_P(StoreTest, ASignOfLifeIsRefusedIfTheDatabasesClockIsNotAsExpected) {
  Replica replica{.name = "r", .since = store_->Now()};
  ASSERT_OK(AddReplica(*store_, replica));
  const auto show = [&](int64_t runs, std::optional<Duration> tolerance) {
    return ShowLife(*store_, replica.id, Replica::State::kServing, {}, runs, tolerance).value();
  };
  EXPECT_TRUE(show(1, std::nullopt));
  EXPECT_TRUE(show(2, absl::Hours(1)));
  // SQLite has no clock of its own.
  const bool has_clock = store_->lease().has_value();
  EXPECT_EQ(show(3, absl::ZeroDuration()), !has_clock);
  EXPECT_EQ(ListReplicas(*store_).value().at(0).runs, has_clock ? 2 : 3);
}

TEST_P(StoreTest, RefusesANewerFormat) {
  ASSERT_OK(WriteFact(*store_, "format", "999"));
  EXPECT_THAT(MessageOf(Store::Open(address_, {.creates = true}).status()),
              HasSubstr("newer Cronwright"));
}

std::vector<std::string> Addresses() {
  const char* postgres = std::getenv("CRONWRIGHT_TEST_POSTGRES");
  return postgres ? std::vector<std::string>{"", postgres} : std::vector<std::string>{""};
}

INSTANTIATE_TEST_SUITE_P(On, StoreTest, testing::ValuesIn(Addresses()), [](const auto& info) {
  return info.param.empty() ? "Sqlite" : "Postgres";
});

}  // namespace
}  // namespace cronwright::store
