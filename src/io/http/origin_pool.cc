#include "io/http/origin_pool.h"

#include <algorithm>

namespace cronwright::io::http {
namespace {

using namespace std::chrono_literals;

constexpr int64_t kUsualConnections = 64;

// Slowness is counted in checks, not by the clock: when the loop itself is held up, requests grow
// old but more connections would not help.
constexpr auto kCheckInterval = 10ms;
constexpr int64_t kChecksUntilSlow = 3;

// A connection that has only just answered is not worth a system call to see that it is open.
constexpr auto kIdleUntilProbe = 50ms;

}  // namespace

OriginPool::Turn::~Turn() {
  unlink();
  if (link && link->outcome() == Link::Outcome::kReusable) pool.Keep(std::move(link));
  --pool.busy_;
  pool.Admit();
}

OriginPool::OriginPool(std::shared_ptr<const Origin> origin, TlsSource& tls,
                       const TransportOptions& options)
    : options_(options), dialer_(std::move(origin), tls), ceiling_(options.max_connections) {}

Task<StatusOr<Response>> OriginPool::Exchange(const Request& request, Cancellation& cancellation) {
  bool may_repeat = true;
  while (!cancellation.cancelled()) {
    if (waiters_.empty() && has_room()) {
      ++busy_;
    } else {
      growth_.Set(kCheckInterval);
      CO_RETURN_IF_ERROR(co_await waiters_.Wait(cancellation));
      --woken_;
    }
    Turn turn(*this);
    if (cancellation.cancelled()) break;
    turn.link = TakeIdle();
    if (turn.link && dialer_.is_tls_check_due()) {
      CO_RETURN_IF_ERROR(co_await dialer_.CheckTls(cancellation));
    }
    if (turn.link && dialer_.IsOutdated(*turn.link)) turn.link.reset();
    const bool is_used = turn.link != nullptr;
    if (!is_used) {
      auto dialed = co_await dialer_.Dial(/*spares_reserve=*/busy_ > 1, cancellation);
      if (absl::IsResourceExhausted(dialed.status()) && busy_ > 1) {
        ceiling_ = busy_ - 1;
        continue;
      }
      CO_ASSIGN_OR_RETURN(turn.link, std::move(dialed));
    }
    turn.checks_at_start = checks_;
    in_flight_.push_back(turn);
    auto response =
        co_await turn.link->Exchange(request, options_.max_response_bytes, cancellation);
    if (response.ok()) co_return response;
    const Link::Outcome outcome = turn.link->outcome();
    if (outcome != Link::Outcome::kUndelivered && !request.is_idempotent())
      co_return WithDoubt(response.status());
    if (!is_used || cancellation.cancelled()) co_return response;
    if (outcome == Link::Outcome::kUndelivered) continue;
    if (outcome != Link::Outcome::kUnanswered || !std::exchange(may_repeat, false))
      co_return response;
    idle_.clear();  // whatever ended this one has probably ended them
  }
  co_return cancellation.status();
}

bool OriginPool::has_room() const {
  return std::ssize(idle_) > woken_ || busy_ < std::min(kUsualConnections + 3 * slow_, ceiling_);
}

void OriginPool::Admit() {
  for (; !waiters_.empty() && has_room(); ++busy_, ++woken_) waiters_.WakeOne();
  if (waiters_.empty()) slow_ = 0;
  if (busy_ == 0) ceiling_ = options_.max_connections;
}

void OriginPool::Grow() {
  ++checks_;
  slow_ = 0;
  for (const Turn& turn : in_flight_) {
    if (checks_ - turn.checks_at_start < kChecksUntilSlow) break;
    ++slow_;
  }
  ceiling_ = std::min(ceiling_ + 1, options_.max_connections);
  Admit();
  if (!waiters_.empty()) growth_.Set(kCheckInterval);
}

std::unique_ptr<Link> OriginPool::TakeIdle() {
  while (!idle_.empty()) {
    IdleLink newest = std::move(idle_.back());
    idle_.pop_back();
    const bool probe = SteadyClock::now() - newest.since > kIdleUntilProbe;
    if (newest.link->stream().IsQuiet(probe)) return std::move(newest.link);
  }
  return nullptr;
}

void OriginPool::Keep(std::unique_ptr<Link> link) {
  if (std::ssize(idle_) >= options_.max_idle_connections) return;
  idle_.push_back({std::move(link), SteadyClock::now()});
  expiry_.Set(absl::ToChronoNanoseconds(options_.idle_timeout));
}

void OriginPool::CloseStale() {
  const auto limit = absl::ToChronoNanoseconds(options_.idle_timeout);
  const auto now = SteadyClock::now();
  while (!idle_.empty() && now - idle_.front().since >= limit) idle_.pop_front();
  if (!idle_.empty()) expiry_.Set(limit - (now - idle_.front().since));
}

}  // namespace cronwright::io::http
