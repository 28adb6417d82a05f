// How an execution comes by its command, and hands it to its supervisor to keep.

#include <atomic>

#include "base/digest.h"
#include "io/process/descendants.h"
#include "io/process/execution.h"

namespace cronwright::io::process {
namespace {

using Kind = Message::Kind;

std::atomic<int> running_commands = 0;

}  // namespace

Task<Status> Execution::Start(const Command& command) {
  command_ = &command;
  early_ = EarlyOutput(command.body_bytes);
  CO_ASSIGN_OR_RETURN(const std::string launch, co_await EncodeLaunch(command, cancellation_));
  CO_ASSIGN_OR_RETURN(admission_, co_await channels_.Admit(cancellation_));
  CO_RETURN_IF_ERROR(co_await Connect(command));
  ++running_commands;
  CO_RETURN_IF_ERROR(co_await streams_.FillInput(command.input, cancellation_));
  CO_RETURN_IF_ERROR(co_await channel_->Start(launch, streams_.Descriptors()));
  streams_.CloseTheirs();
  for (Message message; !pid_;) {
    Enclosures enclosures;
    CO_RETURN_IF_ERROR(co_await channel_->Receive(message, enclosures, left_));
    Dispatch(message, enclosures.piece);
  }
  end_of_turn_.Set(Channels::kTimeToGetGoing);
  NoteStart();
  co_return OkStatus();
}

// Out of descriptors, this waits for other commands to free some.
Task<Status> Execution::Connect(const Command& command) {
  while (true) {
    Status status = streams_.Open(!command.input.empty());
    if (status.ok()) {
      StatusOr<std::unique_ptr<Channel>> channel = channels_.Take();
      status = channel.status();
      if (channel.ok()) channel_ = *std::move(channel);
    }
    if (!absl::IsResourceExhausted(status)) co_return status;
    streams_.CloseAll();
    if (channels_.CloseOneIdle()) continue;
    if (!channels_.has_jobs()) co_return status;
    CO_RETURN_IF_ERROR(co_await channels_.AwaitEnd(cancellation_));
  }
}

void Execution::NoteStart() {
  channel_->needs_lease = command_->survive == absl::ZeroDuration();
  if (channel_->needs_lease) return;
  address_ = {"cronwright-" + RandomHex(16), command_->survive, command_->stop_grace,
              IdentifyProcess(*pid_)};
  result_hold_ = std::make_shared<ResultHold>();
}

Task<Status> Execution::TakeUp(std::string_view address) {
  address_ = CommandAddress::Read(address);
  // A command that is to be stopped must be reached all the same.
  const auto leave = [this] {
    if (observer_.IsLeft()) left_.Cancel(cancellation_.status());
  };
  const CancelHook hook(cancellation_, leave);
  if (cancellation_.cancelled()) leave();
  CO_ASSIGN_OR_RETURN(channel_, co_await HoldKeptCommand(address_, left_));
  ++running_commands;
  channels_.Adopt(*channel_);
  is_kept_ = is_held_ = true;
  result_hold_ = std::make_shared<ResultHold>();
  result_hold_->Begin();
  co_return OkStatus();
}

void Execution::Keep() {
  if (is_kept_ || !channel_) return;
  // Without the file, the command ends with this engine unless a later call succeeds.
  const Descriptor file = early_.Write();
  const int descriptors[] = {file.get()};
  if (!file || SendMessage(channel_->fd(), {Kind::kKeep}, address_.name, descriptors) < 0) return;
  is_kept_ = true;
  result_hold_->Begin();
  streams_.StopReading();
  early_ = EarlyOutput(0);
  // If the command has just ended, the supervisor says so again after the rest of the output.
  exit_.reset();
}

void Execution::NoteStored(std::array<int64_t, 2> offsets) {
  Keep();
  if (is_kept_ && channel_) channel_->Post({Kind::kStored, 0, offsets});
}

void Execution::Disconnect(bool is_reusable) {
  if (!channel_) return;
  streams_.CloseAll();
  channels_.Release(std::move(channel_), is_reusable);
  admission_ = {};
  --running_commands;
}

bool AreCommandsRunning() { return running_commands > 0; }

}  // namespace cronwright::io::process
