#include "io/task.h"

#include <array>

#include <absl/base/config.h>

namespace cronwright::io {
namespace {

constexpr size_t kSizeStep = 64;
#ifdef ABSL_HAVE_ADDRESS_SANITIZER
constexpr size_t kSparesOfASize = 0;  // so that a use after free is seen
#else
constexpr size_t kSparesOfASize = 256;
#endif

// A list through the frames themselves. The few threads that have any last as long as the program.
struct Spares {
  void* first;
  size_t count;
};

// Null for frames too large to keep.
Spares* SparesFor(size_t size) {
  thread_local std::array<Spares, 48> by_size;
  return size / kSizeStep < by_size.size() ? &by_size[size / kSizeStep] : nullptr;
}

}  // namespace

void* RecycledFrame::operator new(size_t size) {
  Spares* spares = SparesFor(size);
  if (!spares || spares->count == 0) return ::operator new(size | (kSizeStep - 1));
  --spares->count;
  return std::exchange(spares->first, *static_cast<void**>(spares->first));
}

void RecycledFrame::operator delete(void* frame, size_t size) {
  Spares* spares = SparesFor(size);
  if (!spares || spares->count == kSparesOfASize) return ::operator delete(frame);
  ++spares->count;
  *static_cast<void**>(frame) = std::exchange(spares->first, frame);
}

Task<Status> Guarded(Task<Status> task) {
  try {
    co_return co_await task;
  } catch (const std::exception& error) {
    co_return absl::InternalError(error.what());
  }
}

void TaskGroup::Start(Task<Status> task) { Watch(std::move(task)); }

Detached TaskGroup::Watch(Task<Status> task) {
  ++running_;
  first_failure_.Update(co_await Guarded(std::move(task)));
  if (--running_ == 0 && joiner_) std::exchange(joiner_, {}).resume();
}

Task<Status> TaskGroup::Join() {
  if (running_ > 0) co_await Suspend([this](std::coroutine_handle<> resume) { joiner_ = resume; });
  co_return first_failure_;
}

}  // namespace cronwright::io
