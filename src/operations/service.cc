#include "operations/service.h"

#include <chrono>
#include <mutex>

#include "engine/server/metrics.h"
#include "operations/access/sign_in.h"
#include "operations/runs/hook_receiver.h"
#include "operations/table/dispatch.h"
#include "operations/table/queued_calls.h"
#include "store/projects/projects.h"
#include "store/shared_commits.h"

namespace cronwright::operations {
namespace {

// The cause is on the server's standard error, and the caller is not known yet.
Status StoreUnreachable() { return absl::UnavailableError("the store cannot be reached"); }

using Steady = std::chrono::steady_clock;

// A busy connection is checked only this often, which spares most of its calls a round trip.
constexpr std::chrono::milliseconds kTrustedFor(10);

struct PooledStore {
  std::unique_ptr<store::Store> database;
  Steady::time_point trusted_until;
};

class StoreService : public Service {
 public:
  // On PostgreSQL one group is checked and answered while another waits for the database. SQLite's
  // connections would each throw away their pages at the other's commit. The threads keep the
  // server's priority, since they hold a lock that ticks need.
  explicit StoreService(Host host) : host_(std::move(host)) {
    commits_.Start(store::IsPostgresAddress(host_.store_address) ? 2 : 1);
  }

  Status Authenticate(std::string_view token, bool takes_link) override {
    return WithActor(token, takes_link, [](store::Store&, const Actor&) { return OkStatus(); });
  }

  StatusOr<Value> Call(const Operation& operation, std::string_view token,
                       const Value& request) override {
    StatusOr<Value> reply;
    RETURN_IF_ERROR(WithCall(operation, token, request, [&](const operations::Call& call) {
      return (reply = Answer(call)).status();
    }));
    return reply;
  }

  void CallLater(const Operation& operation, std::string_view token, const StatusOr<Value>& request,
                 std::function<void(const StatusOr<Value>&)> done) override {
    commits_.Submit({&operation, token, &request, std::move(done)},
                    [](const QueuedCall& call, const Status& commit) {
                      commit.ok() ? call.done(call.reply) : call.done(commit);
                    });
  }

  StatusOr<EventStream> Follow(const Operation& operation, std::string_view token,
                               const Value& request) override {
    StatusOr<EventSource> source;
    RETURN_IF_ERROR(WithCall(operation, token, request, [&](const operations::Call& call) {
      return (source = operation.follow(call)).status();
    }));
    return EventStream([this, &operation, source = *std::move(source), request,
                        token = std::string(token)](const EventSink& emit) -> StatusOr<bool> {
      StatusOr<bool> goes_on;
      RETURN_IF_ERROR(WithCall(operation, token, request, [&](const operations::Call& call) {
        return (goes_on = source(call.session(), emit)).status();
      }));
      return goes_on;
    });
  }

  StatusOr<Value> Deliver(const std::string& project, const std::string& flow,
                          const HookRequest& request) override {
    Value reply;
    RETURN_IF_ERROR(WithDatabase([&](store::Store& database) -> Status {
      ASSIGN_OR_RETURN(const store::KeyedRun run, hooks_.Receive(database, project, flow, request));
      reply = Value::Object({{"id", View(WriteRunId(run.id, database.run_ids()))},
                             {"repeated", Value::Bool(run.is_repeat)}});
      return OkStatus();
    }));
    return reply;
  }

  StatusOr<int64_t> LargestDelivery() override {
    StatusOr<int64_t> size;
    RETURN_IF_ERROR(WithDatabase([&](store::Store& database) {
      return (size = store::LargestHookSize(database)).status();
    }));
    return size;
  }

  Status Readiness() override {
    RETURN_IF_ERROR(host_.metrics->Readiness());
    const auto ask = [](store::Store& database) {
      return store::FindProject(database, "").status();
    };
    return WithDatabase(ask).ok() ? OkStatus() : StoreUnreachable();
  }

 private:
  // Lends a connection, which is opened when none is free.
  Status WithDatabase(const std::function<Status(store::Store&)>& use) {
    PooledStore pooled;
    if (const std::lock_guard lock(mutex_); !free_databases_.empty()) {
      pooled = std::move(free_databases_.back());
      free_databases_.pop_back();
    }
    if (const auto now = Steady::now(); now >= pooled.trusted_until) {
      pooled.trusted_until = now + kTrustedFor;
      // This also finds out whether the connection has outlived a restart of the database.
      if (pooled.database && !pooled.database->Refresh().ok()) pooled.database.reset();
    }
    if (!pooled.database) {
      auto opened = store::Store::Open(host_.store_address, {});
      if (!opened.ok()) return StoreUnreachable();
      pooled.database = *std::move(opened);
    }
    const Status status = use(*pooled.database);
    if (!status.ok()) pooled.trusted_until = {};
    const std::lock_guard lock(mutex_);
    free_databases_.push_back(std::move(pooled));
    return status;
  }

  Status WithActor(std::string_view token, bool takes_link,
                   const std::function<Status(store::Store&, const Actor&)>& use) {
    RETURN_IF_ERROR(RequireToken(token));
    return WithDatabase([&](store::Store& database) -> Status {
      ASSIGN_OR_RETURN(const Actor actor, Identify(database, token, takes_link));
      return use(database, actor);
    });
  }

  Status WithCall(const Operation& operation, std::string_view token, const Value& given,
                  const std::function<Status(const operations::Call&)>& use) {
    return WithActor(
        token, operation.takes_link, [&](store::Store& database, const Actor& actor) -> Status {
          ASSIGN_OR_RETURN(Value request, operation.ReadRequest(given, /*over_http=*/true));
          Attachments none;
          operations::Call call{Fields(std::move(request)), operation, host_, none, token};
          RETURN_IF_ERROR(Authorize(database, actor, call));
          return use(call);
        });
  }

  const Host host_;
  HookReceiver hooks_;
  std::mutex mutex_;
  std::vector<PooledStore> free_databases_;
  store::SharedCommits<QueuedCall> commits_{[this](std::span<QueuedCall* const> calls) {
    return WithDatabase([&](store::Store& database) {
      return database.RepeatingReads([&] { return AnswerTogether(database, host_, calls); });
    });
  }};
};

}  // namespace

std::unique_ptr<Service> MakeService(Host host) {
  return std::make_unique<StoreService>(std::move(host));
}

}  // namespace cronwright::operations
