#include "io/process/streams.h"

#include <cerrno>
#include <optional>

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "io/offload.h"
#include "io/process/launcher.h"
#include "io/turns.h"

namespace cronwright::io::process {
namespace {

constexpr size_t kMaxInputOnLoop = 256 << 10;
constexpr char kCannotOpen[] = "cannot open the command's input and output";

ssize_t BytesHeld(const Watch& pipe) {
  int size = 0;
  ioctl(pipe.fd(), FIONREAD, &size);
  return size;
}

}  // namespace

Status Streams::Open(bool has_input) {
  for (size_t i = 0; i < readers_.size(); ++i) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return DescriptorFailure(kCannotOpen);
    writers_[i] = Descriptor(ends[1]);
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    ASSIGN_OR_RETURN(readers_[i], Watch::Open(Descriptor(ends[0])));
  }
  if (!has_input) return OkStatus();
  input_ = Descriptor(memfd_create("stdin", MFD_CLOEXEC));
  return input_ ? OkStatus() : DescriptorFailure(kCannotOpen);
}

Task<Status> Streams::FillInput(std::string_view content, Cancellation& cancellation) {
  if (!input_) co_return OkStatus();
  const auto fill = [&] {
    const Status status = WriteAll(input_.get(), "the command's input", content);
    lseek(input_.get(), 0, SEEK_SET);
    return status;
  };
  if (content.size() <= kMaxInputOnLoop) co_return fill();
  co_return co_await Compute(cancellation, fill);
}

std::vector<int> Streams::Descriptors() const {
  std::vector<int> all = {readers_[0]->fd(), writers_[0].get(), readers_[1]->fd(),
                          writers_[1].get()};
  if (input_) all.push_back(input_.get());
  return all;
}

void Streams::CloseTheirs() {
  writers_ = {};
  input_ = Descriptor();
}

void Streams::CloseAll() {
  CloseTheirs();
  readers_ = {};
}

void Streams::StartReading(Sink sink) {
  sink_ = std::move(sink);
  for (size_t stream = 0; stream < readers_.size(); ++stream) {
    if (readers_[stream]) pumps_.Start(Pump(stream));
  }
}

void Streams::StopReading() {
  is_stopped_ = true;
  ended_.Cancel(absl::CancelledError());
}

Task<Status> Streams::FinishReading() {
  ended_.Cancel(absl::CancelledError());
  return pumps_.Join();
}

Task<Status> Streams::Pump(size_t stream) {
  static thread_local std::vector<char> buffer(64 << 10);
  Watch& pipe = *readers_[stream];
  std::optional<ssize_t> left;  // of what the pipe held at the end
  while (true) {
    if (!pipe.ready(Watch::kRead)) (co_await pipe.Until(Watch::kRead, ended_)).IgnoreError();
    if (is_stopped_) break;
    if (ended_.cancelled() && !left) left = BytesHeld(pipe);
    const ssize_t size = read(pipe.fd(), buffer.data(), buffer.size());
    if (size == 0) ++exhausted_;
    if (size == 0 || (left && (size < 0 || *left <= 0))) break;
    if (size > 0) {
      sink_(stream, {buffer.data(), static_cast<size_t>(size)});
      if (left) *left -= size;
      (co_await AwaitTurn(ended_)).IgnoreError();
    } else if (errno == EAGAIN) {
      pipe.Exhaust(Watch::kRead);
    } else {
      co_return ErrnoFailure("cannot read the command's output");
    }
  }
  readers_[stream].reset();
  co_return OkStatus();
}

}  // namespace cronwright::io::process
