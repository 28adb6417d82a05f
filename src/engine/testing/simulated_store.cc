// The store as a simulated process reaches it: its statements may fail, be held up, or wait for a
// lock.

#include <algorithm>
#include <array>
#include <cstdlib>

#include <absl/functional/function_ref.h>
#include <absl/strings/str_replace.h>

#include "base/instants.h"
#include "base/text.h"
#include "engine/testing/world.h"
#include "store/db/backend.h"

namespace cronwright::engine {

class SimulatedConnection : public io::SqlConnection {
 public:
  SimulatedConnection(World& world, World::User user)
      : world_(world), database_(*world.database_), sqlite_(database_.connection()), user_(user) {}

  StatusOr<int64_t> Execute(std::string_view statement, std::span<const io::SqlValue> arguments,
                            const io::SqlRowReader& read_row) override {
    // SQLite has made all changes before it returns the first row.
    const io::SqlRowReader read_unless_blocked = [&](const io::SqlRow& row) {
      return read_row && !database_.blocker() ? read_row(row) : OkStatus();
    };
    StatusOr<int64_t> changed = 0;
    RETURN_IF_ERROR(Send(statement, arguments, [&](std::string_view sent) {
      return (changed = sqlite_.Execute(sent, arguments, read_unless_blocked)).status();
    }));
    return changed;
  }

  StatusOr<std::vector<int64_t>> ExecuteMany(std::string_view statement,
                                             std::span<const io::SqlValue> arguments,
                                             size_t width) override {
    StatusOr<std::vector<int64_t>> changed = std::vector<int64_t>();
    RETURN_IF_ERROR(Send(statement, arguments, [&](std::string_view sent) {
      return (changed = sqlite_.ExecuteMany(sent, arguments, width)).status();
    }));
    return changed;
  }

  Status ExecuteScript(const std::string& statements) override {
    return Send(statements, {}, [&](std::string_view sent) {
      // So that it is prepared only once.
      if (sent.starts_with("BEGIN")) return sqlite_.Execute(sent, {}, {}).status();
      return sqlite_.ExecuteScript(std::string(sent));
    });
  }

  void Interrupt() override {}
  bool broken() const override { return broken_; }
  bool in_transaction() const override { return state_ != State::kIdle; }
  bool has_locks() const { return has_locks_; }

 private:
  using Perform = absl::FunctionRef<Status(std::string_view)>;
  using Transaction = SharedDatabase::Transaction;

  // Noting a transaction's rows is dear, so most run straight through.
  enum class State { kIdle, kUnbroken, kTracked };

  Status Send(std::string_view statement, std::span<const io::SqlValue> arguments,
              Perform perform) {
    if (world_.is_opening_) return SendAtOnce(statement, perform);
    if (IsCut()) return Break();
    RETURN_IF_ERROR(Delay(statement));
    const Mishap mishap = NextMishap(statement);
    Trace(statement, arguments, mishap);
    if (mishap == Mishap::kFreeze) RETURN_IF_ERROR(Freeze());
    if (mishap == Mishap::kCrashBefore) user_.process->Crash();
    if (mishap == Mishap::kCrashBefore || mishap == Mishap::kRefused) return Break();
    Status status =
        world_.sabotage.empty()
            ? SendAtOnce(statement, perform)
            : SendAtOnce(absl::StrReplaceAll(ToAbsl(statement), world_.sabotage), perform);
    // The world may have calmed down while the statement waited for a lock.
    if (mishap == Mishap::kCrashAfter && world_.mishap) user_.process->Crash();
    if (mishap == Mishap::kCrashAfter || mishap == Mishap::kReplyLost) return Break();
    // The others see a commit before its reply has come.
    if (state_ == State::kIdle && IsDelayed(world_.delay_odds_)) RETURN_IF_ERROR(Wait(NextDelay()));
    if (!status.ok() && world_.blames_the_store) return absl::InternalError(status.message());
    return status;
  }

  void Trace(std::string_view statement, std::span<const io::SqlValue> arguments,
             Mishap mishap) const {
    static const bool kIsTraced = std::getenv("CRONWRIGHT_TRACE") != nullptr;
    if (!kIsTraced) return;
    constexpr std::array kMishaps = {"",        "crash before", "crash after",
                                     "refused", "reply lost",   "freeze"};
    std::string values;
    for (const io::SqlValue& argument : arguments) {
      const auto* number = std::get_if<int64_t>(&argument);
      const auto* text = std::get_if<std::string_view>(&argument);
      values += number ? fmt::format(" {}", *number) : text ? fmt::format(" '{}'", *text) : " _";
    }
    fmt::print(stderr, "{} replica {} [{}] {} --{}\n", WriteInstant(world_.now()),
               user_.process ? user_.process->replica : 0, kMishaps.at(static_cast<size_t>(mishap)),
               statement, values);
  }

  Status SendAtOnce(std::string_view statement, Perform perform) {
    const bool is_read = statement.starts_with("SELECT") || statement.starts_with("PRAGMA");
    const bool begins = statement.starts_with("BEGIN");
    const bool may_block = database_.has_parked();
    // The rows that it finds are locked by the write that follows, with nothing in between.
    is_locking_ = is_read && statement.ends_with(store::kSqliteDialect.skip_locked);
    while (const Transaction* holder = is_locking_ ? database_.HolderIn("runs") : nullptr)
      RETURN_IF_ERROR(AwaitEndOf(*holder));
    if (state_ == State::kIdle && may_block && !is_read && !begins)
      return WriteAlone(statement, perform);
    Status status =
        state_ == State::kTracked && !is_read ? Write(statement, perform) : perform(statement);
    if (begins && status.ok()) {
      // A snapshot only reads, and so is as good as over in an instant. SQLite has one writer.
      const bool may_overlap = world_.lease_ && statement == store::kSqliteDialect.begin_write;
      const bool is_chosen =
          world_.is_wanted_ || IsDelayed(user_.process ? world_.delay_odds_ / 3 : 1);
      state_ = may_overlap && (may_block || is_chosen) ? State::kTracked : State::kUnbroken;
      if (user_.is_test && statement != "BEGIN") world_.changed_at_.reset();
    } else if (!sqlite_.in_transaction()) {
      End();
    } else {
      has_locks_ |= in_transaction() && !is_read;
    }
    return status;
  }

  Status WriteAlone(std::string_view statement, Perform perform) {
    RETURN_IF_ERROR(sqlite_.Execute("BEGIN", {}, {}).status());
    state_ = State::kTracked;
    Status status = Write(statement, perform);
    if (!broken_)
      status.Update(sqlite_.Execute(status.ok() ? "COMMIT" : "ROLLBACK", {}, {}).status());
    End();
    return status;
  }

  // A statement that meets a locked row is undone, and made again once that is free.
  Status Write(std::string_view statement, Perform perform) {
    while (true) {
      const auto before = std::ssize(transaction_.changes);
      database_.Track(&transaction_);
      Status status = perform(statement);
      const Transaction* blocker = database_.blocker();
      database_.Track(nullptr);
      if (!blocker && status.ok()) return status;
      transaction_.changes.erase(transaction_.changes.begin() + before, transaction_.changes.end());
      if (!blocker) return status;
      RETURN_IF_ERROR(AwaitEndOf(*blocker));
    }
  }

  Status AwaitEndOf(const Transaction& holder) {
    for (const Transaction* other = &holder; other; other = other->waits_for) {
      if (other->waits_for != &transaction_) continue;
      // The database ends one of those that are in a deadlock.
      ++world_.deadlocks;
      return EndOther(*other);
    }
    const Duration left = holder.parked_at + IdleTimeout() - world_.elapsed();
    if (left <= absl::ZeroDuration()) return EndOther(holder);
    if (in_transaction()) transaction_.waits_for = &holder;
    return Wait(left, /*is_light=*/true);
  }

  Status EndOther(const Transaction& other) {
    database_.Drop(other);
    world_.strands_.Rouse();
    // Only a wait undoes the statement that met the lock.
    return Wait(absl::ZeroDuration(), /*is_light=*/true);
  }

  // As on PostgreSQL, a replica that stalls loses its locks before it loses its projects.
  Duration IdleTimeout() const { return world_.lease_->leadership * 5 / 6; }

  bool IsDelayed(int odds) { return world_.delay_odds_ > 0 && world_.Below(odds) == 0; }

  Duration NextDelay() {
    if (!world_.delays_take_time) return absl::ZeroDuration();
    const int kind = world_.Below(16);
    return absl::Milliseconds(kind < 8 ? 0 : world_.Below(kind < 15 ? 20 : 400));
  }

  Status Delay(std::string_view statement) {
    if (state_ == State::kUnbroken || is_locking_) return OkStatus();
    if (user_.process && world_.is_wanted_ && world_.is_wanted_(statement)) {
      world_.has_found_wanted_ = true;
      world_.strands_.EndRun();
      return Wait(NextDelay());
    }
    return IsDelayed(in_transaction() ? 8 : world_.delay_odds_) ? Wait(NextDelay()) : OkStatus();
  }

  Mishap NextMishap(std::string_view statement) {
    if (user_.is_test || !world_.mishap) return Mishap::kNone;
    const Mishap mishap = world_.mishap(statement);
    // A client that dies is one whose connection is cut.
    if (user_.process || mishap == Mishap::kNone || mishap == Mishap::kRefused) return mishap;
    return Mishap::kReplyLost;
  }

  Status Freeze() {
    user_.process->frozen_until = world_.elapsed() + world_.freeze_time;
    if (state_ == State::kUnbroken || is_locking_) Break().IgnoreError();
    return Wait(world_.freeze_time);
  }

  // The others go on meanwhile, and see nothing of what this transaction has written.
  Status Wait(Duration duration, bool is_light = false) {
    const bool parks = in_transaction();
    if (parks) database_.Park(transaction_, world_.elapsed());
    world_.strands_.Sleep(duration, is_light);
    transaction_.waits_for = nullptr;
    const bool has_stalled =
        parks && !is_light && world_.elapsed() - transaction_.parked_at >= IdleTimeout();
    if (IsCut() || has_stalled || (parks && !database_.Resume(transaction_).ok())) return Break();
    return OkStatus();
  }

  bool IsCut() const {
    return broken_ || world_.is_over_ || (user_.process && !user_.process->alive);
  }

  void End() {
    if (state_ == State::kTracked) {
      database_.Drop(transaction_);
      transaction_.changes.clear();
      world_.strands_.Rouse();
    }
    state_ = State::kIdle;
    has_locks_ = false;
  }

  Status Break() {
    if (in_transaction() && sqlite_.in_transaction())
      sqlite_.ExecuteScript("ROLLBACK").IgnoreError();
    End();
    broken_ = true;
    return absl::UnavailableError("the connection was cut");
  }

  World& world_;
  SharedDatabase& database_;
  io::SqlConnection& sqlite_;
  const World::User user_;
  State state_ = State::kIdle;
  Transaction transaction_;
  bool has_locks_ = false;
  bool is_locking_ = false;
  bool broken_ = false;
};

class SimulatedBackend : public store::Backend {
 public:
  SimulatedBackend(World& world, World::User user) : world_(world), user_(user) {}

  const std::string& name() const override { return name_; }
  const store::Dialect& dialect() const override { return store::kSqliteDialect; }
  std::optional<store::Lease> lease() const override { return world_.lease_; }

  // It stands still within the test's own changes, so that the test knows when they took effect.
  Time Now() const override {
    if (!user_.is_test || !connection_->has_locks()) return world_.now();
    return *(world_.changed_at_ = world_.changed_at());
  }

  StatusOr<std::unique_ptr<io::SqlConnection>> Connect(bool /*create*/) override {
    auto connection = std::make_unique<SimulatedConnection>(world_, user_);
    connection_ = connection.get();
    return connection;
  }

  bool IsPresent(ReplicaId replica) override {
    return std::ranges::any_of(
        world_.processes_, [&](const Process& one) { return one.alive && one.replica == replica; });
  }

  Status Listen(io::SqlConnection& /*connection*/, ReplicaId replica) override {
    user_.process->replica = replica;
    return OkStatus();
  }

  int wake_fd(io::SqlConnection& /*connection*/) override { return -1; }
  bool TakeWake(io::SqlConnection& /*connection*/) override { return user_.process->woken; }

  void WakeServers(io::SqlConnection& /*connection*/) override {
    for (Process& process : world_.processes_) process.woken = true;
  }

 private:
  World& world_;
  const World::User user_;
  const SimulatedConnection* connection_ = nullptr;
  const std::string name_ = "simulated";
};

std::unique_ptr<store::Store> World::Open(User user) {
  is_opening_ = true;
  auto store =
      store::Store::Open(std::make_unique<SimulatedBackend>(*this, user), {.creates = true});
  is_opening_ = false;
  return std::move(store).value();
}

}  // namespace cronwright::engine
