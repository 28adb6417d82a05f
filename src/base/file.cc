#include "base/file.h"

#include <array>
#include <cerrno>

#include <fcntl.h>
#include <unistd.h>

namespace cronwright {

Descriptor::~Descriptor() {
  if (fd_ >= 0) close(fd_);
}

StatusOr<std::string> ReadFile(const std::string& path, size_t max_bytes) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return ErrnoFailure("cannot read " + path);
  return ReadAll(file.get(), path, max_bytes);
}

StatusOr<std::string> ReadAll(int fd, std::string_view name, size_t max_bytes) {
  std::string content;
  std::array<char, 65536> buffer;
  while (true) {
    const ssize_t size = read(fd, buffer.data(), buffer.size());
    if (size == 0) return content;
    if (size < 0 && errno != EINTR) return ErrnoFailure(fmt::format("cannot read {}", name));
    if (size > 0) content.append(buffer.data(), size);
    if (content.size() > max_bytes) {
      return Invalid("{} is larger than the limit of {} bytes", name, max_bytes);
    }
  }
}

Status WriteAll(int fd, std::string_view name, std::string_view data) {
  while (!data.empty()) {
    const ssize_t size = write(fd, data.data(), data.size());
    if (size < 0 && errno != EINTR) return ErrnoFailure(fmt::format("cannot write {}", name));
    if (size > 0) data.remove_prefix(size);
  }
  return OkStatus();
}

}  // namespace cronwright
