#include "store/store.h"

#include <algorithm>
#include <chrono>

#include "base/utf8.h"
#include "store/db/database.h"
#include "store/db/schema.h"

namespace cronwright::store {

std::string ToStorableText(std::string text) {
  std::ranges::replace(text, '\0', '\xFF');
  return ToValidUtf8(std::move(text));
}

Store::Store(std::unique_ptr<Backend> backend)
    : database_(std::make_unique<Database>(std::move(backend))) {}

Store::~Store() = default;

StatusOr<std::unique_ptr<Store>> Store::Open(const std::string& address, Mode mode) {
  if (IsPostgresAddress(address)) return Open(MakePostgresBackend(address), mode);
  if (address.empty() || address.find("://") != std::string::npos) {
    return Invalid("the store must be the path of an SQLite file or a postgres:// URL");
  }
  return Open(MakeSqliteBackend(address), mode);
}

StatusOr<std::unique_ptr<Store>> Store::Open(std::unique_ptr<Backend> backend, Mode mode) {
  std::unique_ptr<Store> store(new Store(std::move(backend)));
  const Status status = [&]() -> Status {
    RETURN_IF_ERROR(store->db().Connect(mode.creates));
    ASSIGN_OR_RETURN(store->format_found_, PrepareSchema(*store, mode));
    ASSIGN_OR_RETURN(store->run_ids_, ReadRunIds(*store));
    return OkStatus();
  }();
  if (absl::IsNotFound(status) && !mode.creates) {
    return absl::NotFoundError(fmt::format(
        "there is no store at {}; `cronwright serve` or `deploy` makes one, and --store names "
        "another",
        store->name()));
  }
  if (!status.ok()) return Failure("store {}: {}", store->name(), MessageOf(status));
  return store;
}

const std::string& Store::name() const { return database_->backend().name(); }
std::optional<Lease> Store::lease() const { return database_->backend().lease(); }
Duration Store::round_trip() const { return database_->backend().round_trip(); }
Status Store::CheckPlace() { return database_->backend().CheckPlace(); }
Time Store::Now() const { return database_->backend().Now(); }

StatusOr<Duration> Store::ReadClock() {
  // The two readings of the steady clock take out the time that the call itself lasts.
  const Time before = Now();
  const auto began = std::chrono::steady_clock::now();
  ASSIGN_OR_RETURN(io::SqlConnection * connection, database_->Connection());
  RETURN_IF_ERROR(database_->backend().SetClock(*connection));
  return Now() - before - absl::FromChrono(std::chrono::steady_clock::now() - began);
}

Status Store::Transaction(const std::function<Status()>& body) {
  return database_->Enclose(database_->dialect().begin_write, body);
}

Status Store::Snapshot(const std::function<Status()>& body) {
  return database_->Enclose(database_->dialect().begin_snapshot, body);
}

Status Store::RepeatingReads(const std::function<Status()>& body) {
  return database_->RepeatingReads(body);
}

Status Store::Flush() {
  ASSIGN_OR_RETURN(io::SqlConnection * connection, database_->Connection());
  return connection->Flush();
}

Status Store::EndStalledWrites() {
  ASSIGN_OR_RETURN(io::SqlConnection * connection, database_->Connection());
  database_->backend().EndStalledWrites(*connection);
  return OkStatus();
}

void Store::Tidy() { database_->Tidy(); }
void Store::WakeServers() { database_->WakeServers(); }
int Store::wake_fd() { return database_->wake_fd(); }
bool Store::TakeWake() { return database_->TakeWake(); }

}  // namespace cronwright::store
