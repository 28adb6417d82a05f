#pragma once

#include <string>
#include <string_view>

#include <sys/mman.h>

#include "base/file.h"

namespace cronwright::io {

/// A file that is on no disk, for libraries that insist on a path.
class MemoryFile {
 public:
  static StatusOr<MemoryFile> Create(std::string_view content) {
    MemoryFile file;
    file.descriptor_ = Descriptor(memfd_create("cronwright", MFD_CLOEXEC));
    if (!file.descriptor_) return ErrnoFailure("cannot make a file in memory");
    RETURN_IF_ERROR(WriteAll(file.descriptor_.get(), "a file in memory", content));
    return file;
  }

  /// Valid while this object lives.
  std::string path() const { return fmt::format("/proc/self/fd/{}", descriptor_.get()); }

 private:
  Descriptor descriptor_;
};

}  // namespace cronwright::io
