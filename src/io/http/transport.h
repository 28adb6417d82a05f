#pragma once

#include <map>
#include <memory>
#include <string>

#include "io/cancellation.h"
#include "io/http/options.h"
#include "io/task.h"

namespace cronwright::io::http {

class OriginPool;
class TlsSource;

/// Sends requests as they are, to any origin, within a time limit, and unpacks their answers.
class Transport {
 public:
  explicit Transport(TransportOptions options);
  ~Transport();

  /// Any status is an answer. A failure does not name the request.
  Task<StatusOr<Response>> Send(const Request& request, Cancellation& cancellation);

 private:
  OriginPool& PoolFor(const std::shared_ptr<const Origin>& origin);
  TlsSource& TlsFor(const Origin& origin);

  TransportOptions options_;
  std::unique_ptr<TlsSource> with_identity_;
  std::map<std::string, std::unique_ptr<OriginPool>> pools_;
  size_t pools_at_next_sweep_ = 0;
};

}  // namespace cronwright::io::http
