#include "model/policy.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "base/text.h"

namespace cronwright {
namespace {

constexpr double kMillion = 1e6;

}  // namespace

Duration Retry::DelayAfter(int failed_tries) const {
  if (delay == absl::ZeroDuration()) return delay;
  return std::min(delay * std::pow(backoff, failed_tries - 1), std::max(delay, max_delay));
}

const std::shared_ptr<const FlowPolicy>& FlowPolicy::Default() {
  static const auto kDefault = std::make_shared<const FlowPolicy>();
  return kDefault;
}

std::string FlowPolicy::Encode() const {
  const auto write = [](const FlowPolicy& it) {
    std::string alerts;
    for (const AlertChannel& channel : it.alerts()) {
      alerts += fmt::format("{}\n{}\n", channel.after_failures, channel.flow);
    }
    return fmt::format(
        "{}\n{}\n{}\n{}\n{}\n{}\n{}\n{}{}", it.retry.attempts,
        absl::ToInt64Microseconds(it.retry.delay), std::llround(it.retry.backoff * kMillion),
        absl::ToInt64Microseconds(it.retry.max_delay), it.retry.resumes ? 1 : 0,
        static_cast<int>(it.on_interrupt), it.alerts().size(), alerts, it.concurrency_group);
  };
  static const std::string kDefault = write({});
  std::string text = write(*this);
  return text == kDefault ? std::string() : std::move(text);
}

FlowPolicy FlowPolicy::Decode(std::string_view text) {
  const auto line = [&text] {
    const std::string_view first = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(first.size() + 1, text.size()));
    return first;
  };
  const auto number = [&line] { return ParseInt(line()).value_or(0); };
  FlowPolicy policy;
  if (text.empty()) return policy;
  policy.retry.attempts = static_cast<int>(number());
  policy.retry.delay = absl::Microseconds(number());
  policy.retry.backoff = static_cast<double>(number()) / kMillion;
  policy.retry.max_delay = absl::Microseconds(number());
  policy.retry.resumes = number() != 0;
  policy.on_interrupt = static_cast<OnInterrupt>(number());
  const int64_t count = number();
  AlertChannels channels(std::clamp<int64_t>(count, 0, std::ssize(text)));
  for (AlertChannel& channel : channels) {
    channel.after_failures = static_cast<int>(number());
    channel.flow = line();
  }
  policy.alert_channels = std::make_shared<const AlertChannels>(std::move(channels));
  policy.concurrency_group = text;
  return policy;
}

}  // namespace cronwright
