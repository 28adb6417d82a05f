#pragma once

#include <memory>

#include "io/alarm.h"
#include "io/http/link.h"
#include "io/http/refreshed.h"
#include "io/http/tls_source.h"
#include "io/net/address.h"

namespace cronwright::io::http {

/// Opens connections to one origin: looks up its name, goes through a proxy and shakes hands.
class Dialer {
 public:
  /// `tls` must outlive it.
  Dialer(std::shared_ptr<const Origin> origin, TlsSource& tls);

  /// Returns a resource-exhausted status when descriptors or ports have run out. With
  /// `spares_reserve` that includes the last few descriptors, which the store and commands need
  /// too.
  Task<StatusOr<std::unique_ptr<Link>>> Dial(bool spares_reserve, Cancellation& cancellation);

  /// A busy connection may stay open for ever, so it is given up once the authorities or the
  /// certificate that it was made with are renewed. CheckTls looks for that.
  bool is_tls_check_due() const { return origin_->is_tls && SteadyClock::now() >= next_tls_check_; }
  Task<Status> CheckTls(Cancellation& cancellation);
  bool IsOutdated(Link& link) const { return link.stream().tls_context() != tls_context_.get(); }

 private:
  Task<StatusOr<std::unique_ptr<Watch>>> Connect(const Origin& peer, bool spares_reserve,
                                                 Cancellation& cancellation);

  std::shared_ptr<const Origin> origin_;
  StatusOr<std::shared_ptr<const Origin>> proxy_;
  TlsSource& tls_;
  TlsContext tls_context_;  // as of the latest check
  SteadyClock::time_point next_tls_check_;
  Refreshed<Addresses> addresses_;
};

}  // namespace cronwright::io::http
