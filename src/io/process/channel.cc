#include "io/process/channel.h"

#include <cerrno>

namespace cronwright::io::process {
namespace {

using Kind = Message::Kind;

Status NoSupervisor() {
  return absl::UnavailableError(
      "the command's supervisor was killed, or the limit on processes left no room for it");
}

}  // namespace

Task<Status> Channel::Start(std::string_view launch, std::span<const int> descriptors) {
  for (; launch.size() > kMaxPieceBytes; launch.remove_prefix(kMaxPieceBytes)) {
    CO_RETURN_IF_ERROR(co_await Send({Kind::kPiece}, launch.substr(0, kMaxPieceBytes)));
  }
  co_return co_await Send({Kind::kStart, static_cast<int32_t>(descriptors.size())}, launch,
                          descriptors);
}

Task<Status> Channel::Send(Message message, std::string_view piece,
                           std::span<const int> descriptors) {
  Cancellation never;
  while (SendMessage(fd(), message, piece, descriptors) < 0) {
    if (errno == EPIPE || errno == ECONNRESET) co_return NoSupervisor();
    if (errno != EAGAIN) co_return ErrnoFailure("cannot reach the command's supervisor");
    socket_->Exhaust(Watch::kWrite);
    CO_RETURN_IF_ERROR(co_await socket_->Until(Watch::kWrite, never));
  }
  co_return OkStatus();
}

Task<Status> Channel::Receive(Message& message, Enclosures& enclosures,
                              Cancellation& cancellation) {
  while (true) {
    if (!socket_->ready(Watch::kRead)) {
      CO_RETURN_IF_ERROR(co_await socket_->Until(Watch::kRead, cancellation));
    }
    const ssize_t size = ReceiveMessage(fd(), message, enclosures);
    if (size > 0) co_return OkStatus();
    if (size == 0 || errno != EAGAIN) co_return NoSupervisor();
    socket_->Exhaust(Watch::kRead);
  }
}

void Channel::Post(const Message& message, std::string_view piece,
                   std::span<const int> descriptors) {
  SendMessage(fd(), message, piece, descriptors);
}

void Channel::StopWithin(Duration limit) {
  Post({Kind::kStop, static_cast<int32_t>(absl::ToInt64Milliseconds(limit))});
}

}  // namespace cronwright::io::process
