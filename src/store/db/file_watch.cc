#include "store/db/file_watch.h"

#include <cerrno>

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

namespace cronwright::store {

FileWatch::Fate FileWatch::Look() {
  // Once a file's times are asked for, Linux stamps its next write finely. That changes the inode,
  // which can double the time of the next sync.
  struct statx file{};
  if (statx(AT_FDCWD, path_.c_str(), 0, STATX_INO, &file) != 0) {
    return identity_ && (errno == ENOENT || errno == ENOTDIR) ? Fate::kDeleted : Fate::kSame;
  }
  const std::pair<dev_t, ino_t> identity(makedev(file.stx_dev_major, file.stx_dev_minor),
                                         file.stx_ino);
  if (!identity_) identity_ = identity;
  return identity_ == identity ? Fate::kSame : Fate::kReplaced;
}

}  // namespace cronwright::store
