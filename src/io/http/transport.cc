#include "io/http/transport.h"

#include <algorithm>

#include "io/alarm.h"
#include "io/http/content_coding.h"
#include "io/http/origin_pool.h"
#include "io/http/tls_source.h"
#include "io/offload.h"
#include "io/quota.h"

namespace cronwright::io::http {
namespace {

constexpr size_t kMaxPackedOnLoop = 2 << 10;
constexpr size_t kLeastBodyCharged = 16 << 10;

Task<Status> UnpackBody(std::vector<Coding> codings, size_t max_bytes, std::string& body,
                        Cancellation& cancellation) {
  const auto unpack = [&] { return Unpack(codings, max_bytes, body); };
  const bool is_quick = codings.size() == 1 && body.size() <= kMaxPackedOnLoop;
  co_return is_quick ? unpack() : co_await Compute(cancellation, unpack);
}

Status ChargeBody(Response& response, const Tenant& tenant) {
  if (response.body.size() < kLeastBodyCharged) return OkStatus();
  if (!response.memory) response.memory = std::make_shared<Charge>(tenant);
  return response.memory->Resize(response.body.size());
}

}  // namespace

Transport::Transport(TransportOptions options) : options_(std::move(options)) {}
Transport::~Transport() = default;

Task<StatusOr<Response>> Transport::Send(const Request& request, Cancellation& cancellation) {
  ChildCancellation timeout(&cancellation);
  Alarm alarm(
      [&] { timeout.Cancel(Failure("timed out after {}", WriteDuration(options_.timeout))); });
  if (options_.timeout != absl::ZeroDuration())
    alarm.Set(absl::ToChronoNanoseconds(options_.timeout));
  StatusOr<Response> response = co_await PoolFor(request.url.origin).Exchange(request, timeout);
  if (!response.ok() || response->body.empty() || response->redirect()) co_return response;
  StatusOr<std::vector<Coding>> codings = CodingsOf(request, *response);
  Status status = codings.status();
  if (status.ok()) status = ChargeBody(*response, cancellation.tenant());
  if (status.ok() && !codings->empty()) {
    status = co_await UnpackBody(*std::move(codings), options_.max_response_bytes, response->body,
                                 cancellation);
    if (status.ok()) status = ChargeBody(*response, cancellation.tenant());
  }
  if (status.ok()) co_return response;
  co_return Annotate(status, fmt::format("status {}", response->status));
}

OriginPool& Transport::PoolFor(const std::shared_ptr<const Origin>& origin) {
  if (const auto found = pools_.find(origin->text); found != pools_.end()) return *found->second;
  // URLs from data may name any number of origins.
  if (pools_.size() >= pools_at_next_sweep_) {
    std::erase_if(pools_, [](const auto& entry) { return entry.second->is_unused(); });
    pools_at_next_sweep_ = 2 * pools_.size() + 16;
  }
  return *(pools_[origin->text] = std::make_unique<OriginPool>(origin, TlsFor(*origin), options_));
}

TlsSource& Transport::TlsFor(const Origin& origin) {
  if (std::ranges::count(options_.identity_origins, origin.text) == 0) {
    return TlsSource::Shared(options_.tls.ca_file);
  }
  if (!with_identity_) with_identity_ = std::make_unique<TlsSource>(options_.tls);
  return *with_identity_;
}

}  // namespace cronwright::io::http
