#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "operations/table/operation.h"

namespace cronwright {
struct HookRequest;
}

namespace cronwright::operations {

struct Host;

/// Emits the events that there are now, and returns whether more may come.
using EventStream = std::function<StatusOr<bool>(const EventSink&)>;

/// How a server's routes reach the operations of the table, for whoever holds an API key or a
/// session's `token`. Thread-safe; calls block on connections of its own to the store.
class Service {
 public:
  virtual ~Service() = default;

  /// Fails unless the token is valid, or with `takes_link` that of a sign-in link.
  virtual Status Authenticate(std::string_view token, bool takes_link) = 0;

  /// A list is answered with one page.
  virtual StatusOr<expr::Value> Call(const Operation& operation, std::string_view token,
                                     const expr::Value& request) = 0;

  /// For an operation with `answer_together`. It does not block, and calls `done` from another
  /// thread; the token and the request must last until then. The request is as
  /// Operation::ReadRequest returns it. If that is a failure it is the reply, but only for a caller
  /// whose token is valid.
  virtual void CallLater(const Operation& operation, std::string_view token,
                         const StatusOr<expr::Value>& request,
                         std::function<void(const StatusOr<expr::Value>&)> done) = 0;

  /// The service must outlive the stream.
  virtual StatusOr<EventStream> Follow(const Operation& operation, std::string_view token,
                                       const expr::Value& request) = 0;

  /// Takes a delivery to a flow's webhook, and needs no token. It fails as HookReceiver does, and
  /// its reply has the run's `id`.
  virtual StatusOr<expr::Value> Deliver(const std::string& project, const std::string& flow,
                                        const HookRequest& request) = 0;
  /// The most bytes that any webhook takes.
  virtual StatusOr<int64_t> LargestDelivery() = 0;

  /// Says why this server's ticks cannot be relied on at present.
  virtual Status Readiness() = 0;
};

std::unique_ptr<Service> MakeService(Host host);

}  // namespace cronwright::operations
