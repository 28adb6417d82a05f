#include "io/http/stream.h"

#include <cerrno>
#include <vector>

#include <linux/sockios.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "io/turns.h"

namespace cronwright::io::http {
namespace {

constexpr size_t kMaxBytesAtOnce = 256 << 10;

// One for all connections, so that a waiting request holds no buffer. An array would take its room
// in every thread.
thread_local std::vector<char> read_buffer(64 << 10);

bool IsAboutOurCertificate(int reason) {
  return reason == SSL_R_TLSV13_ALERT_CERTIFICATE_REQUIRED ||
         reason == SSL_R_SSLV3_ALERT_BAD_CERTIFICATE || reason == SSL_R_TLSV1_ALERT_UNKNOWN_CA ||
         reason == SSL_R_SSLV3_ALERT_CERTIFICATE_EXPIRED ||
         reason == SSL_R_SSLV3_ALERT_HANDSHAKE_FAILURE;
}

Status FailureWithHint(const SSL* session) {
  const bool needs_hint = IsAboutOurCertificate(ERR_GET_REASON(ERR_peek_error()));
  Status failure = TlsFailure(session);
  if (!needs_hint) return failure;
  return Failure("{}; the server may want a `clientCertificate` that it trusts",
                 MessageOf(failure));
}

}  // namespace

Task<Status> Stream::StartTls(const std::string& host, TlsContext context,
                              Cancellation& cancellation) {
  CO_ASSIGN_OR_RETURN(tls_, NewTlsSession(context, socket_->fd(), host));
  while (true) {
    ERR_clear_error();
    CO_ASSIGN_OR_RETURN(const Step step, TlsStep(SSL_connect(tls_.get())));
    if (step.size > 0) co_return OkStatus();
    if (!step.awaits)
      co_return Failure("the server closed the connection during the TLS handshake");
    CO_RETURN_IF_ERROR(co_await socket_->Until(*step.awaits, cancellation));
  }
}

const SSL_CTX* Stream::tls_context() const { return tls_ ? SSL_get_SSL_CTX(tls_.get()) : nullptr; }

void Stream::BeginTurn() {
  socket_->Exhaust(Watch::kRead);
  sent_before_turn_ = bytes_sent();
  read_since_pause_ = 0;
}

Task<Status> Stream::Write(std::string_view bytes, Cancellation& cancellation) {
  while (!bytes.empty()) {
    CO_ASSIGN_OR_RETURN(const Step step, TryWrite(bytes.substr(0, kMaxBytesAtOnce)));
    if (step.awaits) {
      CO_RETURN_IF_ERROR(co_await socket_->Until(*step.awaits, cancellation));
    } else if (step.size == 0) {
      co_return Failure("the server closed the connection");
    }
    bytes.remove_prefix(step.size);
  }
  co_return OkStatus();
}

Task<StatusOr<std::string_view>> Stream::Read(Cancellation& cancellation) {
  if (read_since_pause_ >= kMaxBytesAtOnce) {
    read_since_pause_ = 0;
    CO_RETURN_IF_ERROR(co_await AwaitTurn(cancellation));
  }
  Step step;
  if (!socket_->ready(Watch::kRead)) step.awaits = Watch::kRead;
  do {
    if (step.awaits) CO_RETURN_IF_ERROR(co_await socket_->Until(*step.awaits, cancellation));
    CO_ASSIGN_OR_RETURN(step, TryRead());
  } while (step.awaits);
  read_since_pause_ += step.size;
  has_ended_ = step.size == 0;
  co_return std::string_view(read_buffer.data(), step.size);
}

bool Stream::IsQuiet(bool probe) {
  if (socket_->hung_up()) return false;
  if (!probe && !(tls_ && SSL_has_pending(tls_.get()) == 1)) return true;
  const StatusOr<Step> step = TryRead();
  return step.ok() && step->awaits;
}

// A server's close acknowledges all that it has received. So if it closed, and all of this turn is
// still unacknowledged, then it closed first. A reset proves nothing.
bool Stream::DeliveredNothing() const {
  const uint64_t sent = bytes_sent() - sent_before_turn_;
  int unacknowledged = 0;
  return sent == 0 || (has_ended_ && ioctl(socket_->fd(), SIOCOUTQ, &unacknowledged) == 0 &&
                       std::cmp_greater_equal(unacknowledged, sent));
}

StatusOr<Stream::Step> Stream::TryRead() {
  if (tls_) {
    ERR_clear_error();
    return TlsStep(SSL_read(tls_.get(), read_buffer.data(), read_buffer.size()));
  }
  const ssize_t size = recv(socket_->fd(), read_buffer.data(), read_buffer.size(), 0);
  if (std::cmp_less(size, read_buffer.size())) socket_->Exhaust(Watch::kRead);
  return SocketStep(size, Watch::kRead);
}

StatusOr<Stream::Step> Stream::TryWrite(std::string_view bytes) {
  if (tls_) {
    ERR_clear_error();
    return TlsStep(SSL_write(tls_.get(), bytes.data(), static_cast<int>(bytes.size())));
  }
  const ssize_t size = send(socket_->fd(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
  if (size > 0) plain_bytes_sent_ += size;
  return SocketStep(size, Watch::kWrite);
}

StatusOr<Stream::Step> Stream::SocketStep(ssize_t result, Watch::Direction direction) {
  if (result >= 0) return Step{static_cast<size_t>(result)};
  if (errno == EAGAIN) return Await(direction);
  return ErrnoFailure("the connection broke");
}

StatusOr<Stream::Step> Stream::TlsStep(int result) {
  if (result > 0) return Step{static_cast<size_t>(result)};
  switch (SSL_get_error(tls_.get(), result)) {
    case SSL_ERROR_WANT_READ:
      return Await(Watch::kRead);
    case SSL_ERROR_WANT_WRITE:
      return Await(Watch::kWrite);
    case SSL_ERROR_ZERO_RETURN:
      return Step{};
    default:
      return FailureWithHint(tls_.get());
  }
}

Stream::Step Stream::Await(Watch::Direction direction) {
  socket_->Exhaust(direction);
  return {0, direction};
}

uint64_t Stream::bytes_sent() const {
  return tls_ ? BIO_number_written(SSL_get_wbio(tls_.get())) : plain_bytes_sent_;
}

}  // namespace cronwright::io::http
