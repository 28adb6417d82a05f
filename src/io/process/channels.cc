#include "io/process/channels.h"

#include <algorithm>
#include <thread>

namespace cronwright::io::process {
namespace {

constexpr int kMaxStarting = 8;

// A supervisor waits while its child gets going, so with one for each core a core is often idle.
size_t MostSupervisors() {
  static const size_t kMost = std::clamp(std::thread::hardware_concurrency() + 1, 2U, 8U);
  return kMost;
}

}  // namespace

Task<StatusOr<std::shared_ptr<Channel>>> Channels::AwaitTurn(Cancellation& cancellation) {
  StatusOr<std::shared_ptr<Channel>> channel;
  while ((channel = FindRoom()).ok() && !*channel) {
    CO_RETURN_IF_ERROR(co_await turns_.Wait(cancellation));
  }
  // The caller may not use its turn, so the next in line looks too.
  turns_.WakeOne();
  CO_RETURN_IF_ERROR(cancellation.status());
  co_return channel;
}

StatusOr<std::shared_ptr<Channel>> Channels::FindRoom() {
  std::erase_if(channels_, [](const auto& channel) { return channel->is_lost(); });
  const auto least_busy = std::ranges::min_element(channels_, {}, &Channel::starting);
  if (!channels_.empty() && (*least_busy)->starting() < kMaxStarting) return *least_busy;
  if (channels_.size() >= MostSupervisors()) return nullptr;
  auto another = Channel::Open([this](Channel::Progress progress) { NoteProgress(progress); });
  if (another.ok()) return channels_.emplace_back(*std::move(another));
  // Those that there are will do.
  if (!channels_.empty()) return nullptr;
  return another;
}

void Channels::NoteProgress(Channel::Progress progress) {
  turns_.WakeOne();
  if (progress != Channel::Progress::kEnded) return;
  if (has_jobs()) {
    ends_.WakeOne();
  } else {
    ends_.WakeAll();
  }
}

Task<Status> Channels::AwaitEnd(Cancellation& cancellation) {
  co_return co_await ends_.Wait(cancellation);
}

bool Channels::has_jobs() const { return std::ranges::any_of(channels_, &Channel::has_jobs); }

}  // namespace cronwright::io::process
