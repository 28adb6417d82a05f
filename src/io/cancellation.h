#pragma once

#include <atomic>
#include <chrono>
#include <functional>

#include "base/status.h"

namespace cronwright::io {

class Cancellation;
class Tenant;

/// While it lives, `action` is called once if the cancellation fires; never if it already had, so
/// check that first. The action must not resume a coroutine itself: it closes, cancels or posts.
class CancelHook {
 public:
  CancelHook(Cancellation& cancellation, std::function<void()> action);
  CancelHook(const CancelHook&) = delete;
  CancelHook& operator=(const CancelHook&) = delete;
  ~CancelHook() { Unlink(); }

 private:
  friend class Cancellation;
  void Unlink();

  std::function<void()> action_;
  CancelHook* next_ = nullptr;
  CancelHook** link_ = nullptr;  // the pointer that points here
};

/// Asks work to end early. Everything that waits takes one, and returns its status() once it has
/// fired. It also says whose work this is. For the event loop's thread only, but for cancelled()
/// and tenant().
class Cancellation {
 public:
  /// For the engine's own work.
  Cancellation() = default;
  explicit Cancellation(Tenant& tenant) : tenant_(&tenant) {}

  /// The first call wins. `why` is not OK.
  void Cancel(Status why);

  /// Blocking work may poll this from any thread.
  bool cancelled() const { return cancelled_.load(std::memory_order_acquire); }
  const Status& status() const { return status_; }
  Tenant& tenant() const;
  /// When the first Deadline above or at it fires, for work that must keep time by itself.
  std::chrono::steady_clock::time_point expires_at() const { return expires_at_; }

 protected:
  std::chrono::steady_clock::time_point expires_at_ = std::chrono::steady_clock::time_point::max();

 private:
  friend class CancelHook;
  friend class ChildCancellation;

  Tenant* tenant_ = nullptr;
  Status status_;
  std::atomic<bool> cancelled_ = false;
  CancelHook* hooks_ = nullptr;
};

/// Also fires when its parent does, and has its tenant.
class ChildCancellation : public Cancellation {
 public:
  explicit ChildCancellation(Cancellation* parent);

 private:
  CancelHook follow_parent_;
};

}  // namespace cronwright::io
