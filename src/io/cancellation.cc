#include "io/cancellation.h"

#include "io/tenant.h"

namespace cronwright::io {

CancelHook::CancelHook(Cancellation& cancellation, std::function<void()> action)
    : action_(std::move(action)), next_(cancellation.hooks_), link_(&cancellation.hooks_) {
  if (next_) next_->link_ = &next_;
  *link_ = this;
}

void CancelHook::Unlink() {
  if (!link_) return;
  *link_ = next_;
  if (next_) next_->link_ = link_;
  link_ = nullptr;
}

ChildCancellation::ChildCancellation(Cancellation* parent)
    : follow_parent_(*parent, [this, parent] { Cancel(parent->status()); }) {
  expires_at_ = parent->expires_at_;
  tenant_ = parent->tenant_;
  if (parent->cancelled()) Cancel(parent->status());
}

Tenant& Cancellation::tenant() const { return tenant_ ? *tenant_ : Tenant::Named(""); }

void Cancellation::Cancel(Status why) {
  if (cancelled()) return;
  status_ = std::move(why);
  cancelled_.store(true, std::memory_order_release);
  while (CancelHook* hook = hooks_) {
    hook->Unlink();
    hook->action_();
  }
}

}  // namespace cronwright::io
