#pragma once

#include <cstdint>
#include <deque>
#include <memory>

#include "io/alarm.h"
#include "io/http/dialer.h"
#include "io/http/options.h"

namespace cronwright::io::http {

/// The connections to one origin. Quick requests take turns on a few, since that is fastest for
/// both sides; for each request that proves slow while others wait, it allows more.
class OriginPool {
 public:
  /// `tls` and `options` must outlive it.
  OriginPool(std::shared_ptr<const Origin> origin, TlsSource& tls, const TransportOptions& options);

  /// Sends again only what cannot have reached the server or, once, what is idempotent, and only
  /// if the connection was a used one.
  Task<StatusOr<Response>> Exchange(const Request& request, Cancellation& cancellation);

  bool is_unused() const { return busy_ == 0 && idle_.empty() && waiters_.empty(); }

 private:
  // The right to one connection, for one exchange.
  struct Turn : ListHook {
    explicit Turn(OriginPool& pool) : pool(pool) {}
    ~Turn();

    OriginPool& pool;
    std::unique_ptr<Link> link;
    int64_t checks_at_start = 0;
  };

  struct IdleLink {
    std::unique_ptr<Link> link;
    SteadyClock::time_point since;
  };

  bool has_room() const;
  void Admit();
  void Grow();
  std::unique_ptr<Link> TakeIdle();
  void Keep(std::unique_ptr<Link> link);
  void CloseStale();

  const TransportOptions& options_;
  Dialer dialer_;
  std::deque<IdleLink> idle_;  // oldest first
  WaitQueue waiters_;
  IntrusiveList<Turn> in_flight_;  // oldest first
  int64_t busy_ = 0;               // turns, with those of `woken_`
  int64_t woken_ = 0;              // waiters that have a turn but have not resumed yet
  int64_t slow_ = 0;               // requests in flight that were slow at the latest check
  int64_t ceiling_;                // lowered when descriptors run out
  int64_t checks_ = 0;
  Alarm growth_{[this] { Grow(); }};
  Alarm expiry_{[this] { CloseStale(); }};
};

}  // namespace cronwright::io::http
