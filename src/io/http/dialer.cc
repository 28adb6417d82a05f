#include "io/http/dialer.h"

#include <cerrno>
#include <cstring>

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/resource.h>

#include "io/event_loop.h"
#include "io/http/proxy.h"

namespace cronwright::io::http {
namespace {

using Addresses = Refreshed<std::vector<sockaddr_storage>>::Fresh;

constexpr auto kAddressLifetime = std::chrono::seconds(10);
// An address that does not answer, as over a broken IPv6 route, must leave time for the others.
constexpr Duration kTimeForOneOfSeveral = absl::Seconds(4);

StatusOr<Addresses> GetAddresses(const Origin& peer, int flags) {
  const addrinfo hints{.ai_flags = flags | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* list = nullptr;
  const int error =
      getaddrinfo(peer.host.c_str(), std::to_string(peer.port).c_str(), &hints, &list);
  if (error != 0) return Failure("cannot find the host {}: {}", peer.host, gai_strerror(error));
  Addresses addresses{.lifetime = kAddressLifetime};
  for (const addrinfo* entry = list; entry; entry = entry->ai_next) {
    std::memcpy(&addresses.value.emplace_back(), entry->ai_addr, entry->ai_addrlen);
  }
  freeaddrinfo(list);
  return addresses;
}

// Each lookup has a thread of its own, so a slow one holds up no other host.
Task<StatusOr<Addresses>> LookUp(Origin peer) {
  if (StatusOr<Addresses> numeric = GetAddresses(peer, AI_NUMERICHOST); numeric.ok())
    co_return numeric;
  co_return co_await Offload([&] { return GetAddresses(peer, 0); });
}

Status ConnectFailure(int error) {
  const bool is_shortage = error == EMFILE || error == ENFILE || error == EADDRNOTAVAIL;
  return {is_shortage ? absl::StatusCode::kResourceExhausted : absl::StatusCode::kUnknown,
          std::strerror(error)};
}

// The kernel hands out the lowest free number, so a high one means that few are left.
bool IsInReserve(int fd) {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return static_cast<rlim_t>(fd) >= limit.rlim_cur - std::min<rlim_t>(limit.rlim_cur / 4, 256);
}

Task<StatusOr<std::unique_ptr<Watch>>> ConnectTo(const sockaddr_storage& address,
                                                 bool spares_reserve, Cancellation& cancellation) {
  Descriptor fd(socket(address.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!fd) co_return ConnectFailure(errno);
  if (spares_reserve && IsInReserve(fd.get())) co_return ConnectFailure(EMFILE);
  const int on = 1;
  setsockopt(fd.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  if (connect(fd.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 &&
      errno != EINPROGRESS) {
    co_return ConnectFailure(errno);
  }
  CO_ASSIGN_OR_RETURN(std::unique_ptr<Watch> watch, Watch::Open(std::move(fd)));
  CO_RETURN_IF_ERROR(co_await watch->Until(Watch::kWrite, cancellation));
  if (!watch->hung_up()) co_return watch;
  int error = 0;
  socklen_t size = sizeof error;
  getsockopt(watch->fd(), SOL_SOCKET, SO_ERROR, &error, &size);
  if (error != 0) co_return ConnectFailure(error);
  co_return watch;
}

}  // namespace

Dialer::Dialer(std::shared_ptr<const Origin> origin, std::string ca_file)
    : origin_(std::move(origin)), proxy_(ProxyFor(*origin_)), ca_file_(std::move(ca_file)) {}

Task<StatusOr<std::unique_ptr<Watch>>> Dialer::Connect(const Origin& peer, bool spares_reserve,
                                                       Cancellation& cancellation) {
  CO_ASSIGN_OR_RETURN(const auto addresses,
                      co_await addresses_.Get([&] { return LookUp(peer); }, cancellation));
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
  CO_ASSIGN_OR_RETURN(auto socket,
                      co_await Connect(proxy ? *proxy : *origin_, spares_reserve, cancellation));
  auto link = std::make_unique<Link>(std::move(socket));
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
    CO_RETURN_IF_ERROR(co_await link->stream().StartTls(origin_->host, ca_file_, cancellation));
  }
  co_return link;
}

}  // namespace cronwright::io::http
