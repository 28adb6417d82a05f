#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "base/status.h"
#include "io/cancellation.h"

struct zip;

namespace cronwright::io {

/// An element that has just been opened. Names are without their namespace prefix.
struct XmlElement {
  std::string_view name;
  const char** attributes;

  /// Empty if the attribute is not there.
  std::string_view operator[](std::string_view attribute) const;
};

/// Either may be empty. `text` is what the element holds after its last child. A failure stops the
/// reading.
struct XmlHandlers {
  std::function<Status(const XmlElement& element)> open;
  std::function<Status(std::string_view name, std::string_view text)> close;
};

/// A zip archive of XML parts. `bytes` and `cancellation` must outlive it.
class XlsxPackage {
 public:
  static StatusOr<XlsxPackage> Open(std::string_view bytes, const Cancellation& cancellation);

  /// Streams one part through `handlers`.
  Status Parse(const std::string& part, const XmlHandlers& handlers) const;

 private:
  std::shared_ptr<zip> archive_;
  const Cancellation* cancellation_ = nullptr;
};

}  // namespace cronwright::io
