#include "io/http/dialer.h"

#include <sys/resource.h>

#include "io/event_loop.h"
#include "io/http/lookup.h"
#include "io/http/proxy.h"

namespace cronwright::io::http {
namespace {

constexpr auto kAddressLifetime = std::chrono::seconds(10);
constexpr auto kTlsCheckInterval = std::chrono::seconds(1);

Task<StatusOr<Refreshed<Addresses>::Fresh>> FreshAddresses(Tenant& tenant, Origin peer) {
  CO_ASSIGN_OR_RETURN(Addresses found, co_await LookUp(tenant, peer.host, peer.port));
  co_return Refreshed<Addresses>::Fresh{std::move(found), kAddressLifetime};
}

// The kernel hands out the lowest free number, so a high one means that few are left.
bool IsInReserve(int fd) {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return static_cast<rlim_t>(fd) >= limit.rlim_cur - std::min<rlim_t>(limit.rlim_cur / 4, 256);
}

Task<StatusOr<std::unique_ptr<Watch>>> ConnectTo(const sockaddr_storage& address,
                                                 bool spares_reserve, Cancellation& cancellation) {
  CO_ASSIGN_OR_RETURN(Descriptor fd, NewSocket(address));
  if (spares_reserve && IsInReserve(fd.get())) {
    co_return absl::ResourceExhaustedError("few descriptors are left");
  }
  CO_RETURN_IF_ERROR(BeginConnecting(fd.get(), address));
  CO_ASSIGN_OR_RETURN(std::unique_ptr<Watch> watch, Watch::Open(std::move(fd)));
  CO_RETURN_IF_ERROR(co_await watch->Until(Watch::kWrite, cancellation));
  if (watch->hung_up()) CO_RETURN_IF_ERROR(FinishConnecting(watch->fd()));
  co_return watch;
}

}  // namespace

Dialer::Dialer(std::shared_ptr<const Origin> origin, TlsSource& tls)
    : origin_(std::move(origin)), proxy_(ProxyFor(*origin_)), tls_(tls) {}

Task<Status> Dialer::CheckTls(Cancellation& cancellation) {
  next_tls_check_ = SteadyClock::now() + kTlsCheckInterval;
  CO_ASSIGN_OR_RETURN(tls_context_, co_await tls_.Get(cancellation));
  co_return OkStatus();
}

Task<StatusOr<std::unique_ptr<Watch>>> Dialer::Connect(const Origin& peer, bool spares_reserve,
                                                       Cancellation& cancellation) {
  const auto look_up = [&] { return FreshAddresses(cancellation.tenant(), peer); };
  CO_ASSIGN_OR_RETURN(const auto addresses, co_await addresses_.Get(look_up, cancellation));
  Status failure;
  for (const sockaddr_storage& address : addresses) {
    std::optional<Deadline> deadline;
    if (&address != &addresses.back()) deadline.emplace(&cancellation, kTimeForOneOfSeveral);
    auto socket = co_await ConnectTo(address, spares_reserve, deadline ? *deadline : cancellation);
    if (socket.ok()) co_return socket;
    failure = socket.status();
    if (cancellation.cancelled()) break;
  }
  const bool is_proxy = &peer != origin_.get();
  co_return Annotate(failure,
                     is_proxy ? "cannot connect to the proxy " + peer.text : "cannot connect");
}

Task<StatusOr<std::unique_ptr<Link>>> Dialer::Dial(bool spares_reserve,
                                                   Cancellation& cancellation) {
  CO_ASSIGN_OR_RETURN(const auto proxy, proxy_);
  if (origin_->is_tls) CO_RETURN_IF_ERROR(co_await CheckTls(cancellation));
  Charge descriptor(cancellation.tenant(), Quota::Sockets());
  CO_RETURN_IF_ERROR(descriptor.Resize(1));
  CO_ASSIGN_OR_RETURN(auto socket,
                      co_await Connect(proxy ? *proxy : *origin_, spares_reserve, cancellation));
  auto link = std::make_unique<Link>(std::move(socket), std::move(descriptor));
  if (proxy) {
    Headers headers;
    if (!proxy->authorization.empty())
      headers.AddTrusted("Proxy-Authorization", proxy->authorization);
    if (origin_->is_tls) {
      CO_RETURN_IF_ERROR(co_await link->OpenTunnel(*origin_, headers, cancellation));
    } else {
      link->ForwardThroughProxy(std::move(headers));
    }
  }
  if (origin_->is_tls) {
    CO_RETURN_IF_ERROR(co_await link->stream().StartTls(origin_->host, tls_context_, cancellation));
  }
  co_return link;
}

}  // namespace cronwright::io::http
