#include "io/process/channels.h"

#include <algorithm>
#include <thread>

#include <absl/cleanup/cleanup.h>

#include "io/process/kept_command.h"

namespace cronwright::io::process {
namespace {

constexpr size_t kMaxIdle = 256;
// So many stay idle for longer than the interval.
constexpr size_t kKeptIdle = 4;
constexpr auto kTidyingInterval = std::chrono::seconds(10);

// With one start for each core, a core would be idle between two.
FairSemaphore::Limits LimitsOnStarts() {
  const int most = std::clamp(2 * static_cast<int>(std::thread::hardware_concurrency()), 4, 64);
  return {.total = most, .each = most, .guaranteed = 4};
}

// A running command takes three of the engine's descriptors, and a quarter of those is for the
// rest.
FairSemaphore::Limits LimitsOnCommands() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  const int most = static_cast<int>(std::clamp<rlim_t>(files.rlim_cur / 4, 4, 1 << 20));
  return {.total = most, .each = most - most / 4, .guaranteed = 1};
}

}  // namespace

Channels::Channels() : places_(LimitsOnCommands()), turns_(LimitsOnStarts()) {}

Channels::~Channels() {
  // The launcher would not be done before their supervisors are.
  if (has_jobs() || ResultHold::IsAnyOpen()) launcher_.Detach();
}

Task<StatusOr<Channels::Admission>> Channels::Admit(Cancellation& cancellation) {
  const Tenant* tenant = &cancellation.tenant();
  if (waiting_[tenant] == kMaxWaiting) {
    co_return Failure("the project has {} commands waiting to start, which is the limit",
                      kMaxWaiting);
  }
  ++waiting_[tenant];
  const absl::Cleanup leave = [&] { --waiting_[tenant]; };
  Admission admission;
  CO_ASSIGN_OR_RETURN(admission.place, co_await places_.Acquire(cancellation));
  CO_ASSIGN_OR_RETURN(admission.turn, co_await turns_.Acquire(cancellation));
  CO_RETURN_IF_ERROR(cancellation.status());
  co_return admission;
}

StatusOr<std::unique_ptr<Channel>> Channels::Take() {
  while (!idle_.empty() && idle_.back()->is_lost()) idle_.pop_back();
  if (idle_.empty()) {
    ASSIGN_OR_RETURN(Descriptor socket, launcher_.StartSupervisor());
    ASSIGN_OR_RETURN(std::unique_ptr<Watch> watch, Watch::Open(std::move(socket)));
    idle_.push_back(std::make_unique<Channel>(std::move(watch)));
  }
  std::unique_ptr<Channel> channel = std::move(idle_.back());
  idle_.pop_back();
  busy_.push_back(*channel);
  return channel;
}

void Channels::Release(std::unique_ptr<Channel> channel, bool is_reusable) {
  channel->unlink();
  channel->needs_lease = false;
  if (is_reusable && idle_.size() < kMaxIdle) idle_.push_back(std::move(channel));
  if (idle_.size() > kKeptIdle) tidying_.Set(kTidyingInterval);
  ends_.WakeAll();
}

bool Channels::CloseOneIdle() {
  if (idle_.empty()) return false;
  idle_.pop_back();
  return true;
}

void Channels::CloseSpareIdle() { idle_.resize(std::min(idle_.size(), kKeptIdle)); }

void Channels::StopLeasedWithin(Duration limit) {
  for (Channel& channel : busy_) {
    if (channel.needs_lease) channel.StopWithin(limit);
  }
}

}  // namespace cronwright::io::process
