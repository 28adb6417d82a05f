#include "engine/testing/world.h"

#include <algorithm>

#include "base/invariant.h"
#include "blocks/catalog.h"
#include "config/load.h"
#include "operations/projects/deploy.h"

namespace cronwright::engine {
namespace {

constexpr Duration kLastMoment = absl::Microseconds(1);

Time InstantOf(const std::string& text) { return ReadInstant(text, absl::UTCTimeZone()).value(); }

// Making the schema and preparing the statements would take longer than a history does.
std::unique_ptr<SharedDatabase>& SpareDatabase(const std::string& setup) {
  static std::map<std::string, std::unique_ptr<SharedDatabase>> by_setup;
  return by_setup[setup];
}

StatusOr<ProjectPtr> Load(ProjectFiles files) {
  // Thousands of histories deploy the same few files.
  static std::map<std::string, ProjectPtr> loaded_before;
  if (loaded_before.size() > 1000) loaded_before.clear();
  ProjectPtr& project = loaded_before[files.contents.begin()->second];
  if (project) return project;
  const config::Loaded loaded =
      config::LoadFiles(std::move(files), {.catalog = &blocks::BuiltinCatalog()});
  if (!loaded.project) return Invalid("{}", config::Render(loaded.diagnostics));
  // Simulated commands end at once.
  std::const_pointer_cast<Project>(loaded.project)->longest_stop_grace = absl::ZeroDuration();
  return project = loaded.project;
}

}  // namespace

Process::Process(World& world, std::string name, std::vector<std::string> projects, Labels labels)
    // Without a lease all are on one machine.
    : SimulatedRuns(world, world.lease_ && world.processes_.size() % 3 == 2 ? 1 : 0),
      labels(std::move(labels)),
      world_(world),
      store_(world.Open({this})),
      pruner_store_(world.Open({this})),
      pruner_(*pruner_store_, name),
      next_pruning_(world.elapsed() + absl::Seconds(1)),
      next_step_(world.elapsed()) {
  if (world.lease_) {
    heartbeat_store_ = world.Open({this});
    AddStrand([this] { return next_beat_; }, [this] { Beat(); });
  }
  AddStrand([this] { return wedged ? absl::InfiniteDuration() : next_pruning_; },
            [this] { Prune(); });
  AddStrand(
      [this] {
        if (wedged) return absl::InfiniteDuration();
        return woken || has_signal_ ? Duration() : std::min(next_step_, NextReport());
      },
      [this] { Step(); });
  engine_ = std::make_unique<Engine>(
      *store_, *this,
      Hooks{.load = [&world](ProjectFiles files) -> StatusOr<ProjectPtr> {
              if (world.unloadable.contains(files.contents.begin()->second))
                return Invalid("not here");
              return Load(std::move(files));
            },
            .load_secrets =
                [](std::span<const std::string> names) {
                  return std::vector(names.size(), std::make_shared<const Secrets>());
                },
            .has_exited =
                [this](const std::string& process) {
                  const Process& other = *std::next(world_.processes_.begin(), std::stoi(process));
                  return !other.alive && other.machine == machine;
                },
            .tell =
                [this](std::string_view news) {
                  was_given_up |= news.starts_with("the other servers gave this one up");
                },
            .await =
                [this](Time time) {
                  // The engine has to notice a step of the clock that comes now.
                  const Duration set_back = turn.set_back;
                  world_.Await(time);
                  turn.set_back = set_back;
                }},
      store::Replica{.name = std::move(name),
                     .process = std::to_string(world.processes_.size()),
                     .projects = std::move(projects),
                     .since = world.now(),
                     .labels = this->labels},
      // Small enough that a crash can fall between two batches, yet two projects can share one.
      /*first_batch=*/1 + world.processes_.size() % 2);
}

void Process::AddStrand(std::function<Duration()> next_turn, std::function<void()> take_turn) {
  world_.strands_.Add(
      {[this, next_turn = std::move(next_turn)] {
         return alive ? std::optional(std::max(next_turn(), frozen_until)) : std::nullopt;
       },
       std::move(take_turn),
       // What is left of a dead process's turn does nothing but free its locks.
       [this](Duration asked) { return alive ? std::max(asked, frozen_until) : Duration(); }});
}

void Process::BeginStopping() {
  stopping = true;
  has_signal_ = is_in_turn_ || frozen_until > world_.elapsed();
  if (has_signal_) return;
  engine_->BeginStopping();
  LeaveRuns();
}

void Process::Beat() {
  next_beat_ = world_.elapsed() + world_.lease_->heartbeat;
  if (engine_->heartbeat().Beat(*heartbeat_store_)) next_step_ = world_.elapsed();
}

// A slice at a time, as in a server.
void Process::Prune() {
  const bool has_more = !stopping && pruner_.Work().value_or(false);
  next_pruning_ = world_.elapsed() + (has_more ? absl::Milliseconds(7) : pruner_.pause());
}

void Process::Step() {
  if (has_signal_) BeginStopping();
  const bool was_stopping = stopping;
  is_in_turn_ = true;
  turn = {.began = world_.now()};
  // The heartbeat may ask for another step in the middle of this one.
  next_step_ = absl::InfiniteDuration();
  if (std::exchange(woken, false)) engine_->Wake();
  if (std::exchange(is_ahead_, false) && engine_->NextDue() == world_.now() + kLastMoment) {
    engine_->ClaimAhead(world_.has_time_for_bursts ? engine_->CountComingBurst().ticks : 0);
  }
  Duration wait = engine_->Step() - world_.now();
  // A server is not always awake in time, so ticks are claimed in both ways.
  is_ahead_ = ++steps_ % 3 != 0 && wait > kLastMoment && world_.now() + wait == engine_->NextDue();
  if (is_ahead_) wait -= kLastMoment;
  next_step_ = std::min(
      next_step_, world_.elapsed() + std::clamp(wait, absl::ZeroDuration(), absl::Seconds(2)));
  is_in_turn_ = false;
  if (!was_stopping || !engine_->idle()) return;
  is_in_turn_ = true;
  engine_->Leave();
  alive = false;
}

World::World(Time start, std::optional<store::Lease> lease,
             std::unique_ptr<SharedDatabase> database)
    : start_(start),
      lease_(lease),
      database_(database ? std::move(database) : std::make_unique<SharedDatabase>()),
      store_(Open({.is_test = true})),
      session_(new operations::Session{
          *store_,
          {.name = "ann", .roles = {{operations::kAllProjects, operations::Role::kAdmin}}}}) {}

World::World(const std::string& start, std::optional<store::Lease> lease)
    : World(InstantOf(start), lease, nullptr) {}

World::World(int64_t seed, bool has_lease, Sabotage sabotage, const std::string& setup)
    : World(InstantOf("2027-03-15 09:00:00.25"),
            has_lease ? std::optional(kShortLease) : std::nullopt,
            std::move(SpareDatabase(setup))) {
  if (store_->format_found() == 0) INVARIANT(database_->connection().ExecuteScript(setup).ok());
  this->sabotage = std::move(sabotage);
  spare_ = &SpareDatabase(setup);
  random_.seed(~seed);
  delay_odds_ = 6 << 2 * Below(3);
  strands_.Shuffle(&random_);
}

World::~World() {
  // Whatever these use may be gone by now.
  mishap = nullptr;
  at_last_moment = nullptr;
  is_over_ = true;
  for (Process& process : processes_) process.alive = false;
  strands_.Finish();
  if (!spare_) return;
  database_->Empty();
  *spare_ = std::move(database_);
}

Process& World::Boot(std::vector<std::string> projects, Labels labels) {
  return processes_.emplace_back(*this, fmt::format("server{}", processes_.size() + 1),
                                 std::move(projects), std::move(labels));
}

void World::Run(Duration duration) { strands_.Run(duration); }

bool World::RunUntil(Duration longest, std::function<bool(std::string_view)> is_wanted) {
  is_wanted_ = std::move(is_wanted);
  Run(longest);
  is_wanted_ = nullptr;
  return std::exchange(has_found_wanted_, false);
}

void World::RunIntoTurn() {
  RunUntil(absl::Seconds(1), [this](std::string_view) { return Below(16) == 0; });
}

void World::Calm() {
  mishap = nullptr;
  at_last_moment = nullptr;
  delay_odds_ = 0;
  for (const Process& process : processes_) {
    if (process.alive && process.frozen_until > elapsed()) Run(process.frozen_until - elapsed());
  }
}

void World::Spawn(std::function<void(operations::Session&)> client) {
  const auto start = std::make_shared<std::optional<Duration>>(elapsed());
  strands_.Add({[start] { return *start; },
                [this, start, client = std::move(client)] {
                  start->reset();
                  const std::unique_ptr<store::Store> store = Open({});
                  operations::Session session{*store, session_->actor};
                  client(session);
                }});
}

void World::StepClock(Duration by) {
  offset_ += by;
  for (Process& process : processes_) process.turn.set_back -= std::min(by, absl::ZeroDuration());
}

void World::Await(Time time) {
  // As a server does, it gives up if the clock has been set back.
  if (const Duration left = time - now(); left <= kLastMoment)
    strands_.Spin(std::max(left, absl::ZeroDuration()));
  // A test that is in the middle of a command of its own does nothing else.
  if (at_last_moment && !strands_.is_test_asleep()) at_last_moment();
}

void World::Deploy(const std::string& yaml, bool is_reload) {
  const ProjectPtr project =
      Load({.path = "/p.yaml", .directory = "/", .contents = {{"p.yaml", yaml}}}).value();
  static_cast<void>(Persist([&] {
                      return operations::Deploy(*session_, *project, /*replace=*/false,
                                                {is_reload});
                    }).value());
}

std::vector<store::NamedRecord> World::Records(const std::string& flow) {
  std::vector<store::NamedRecord> records = store::ListRuns(*store_, {}).value();
  std::erase_if(records, [&](const auto& record) { return !flow.empty() && record.flow != flow; });
  std::ranges::reverse(records);
  return records;
}

std::vector<Witnessed> World::RunsOf(const std::string& flow) const {
  std::vector<Witnessed> runs;
  std::ranges::copy_if(witnessed, std::back_inserter(runs),
                       [&](const Witnessed& run) { return run.flow == flow; });
  return runs;
}

}  // namespace cronwright::engine
