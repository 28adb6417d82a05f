// A layer over SQLite's own file system. It relies on two facts of the log's documented format:
// nobody else reads a transaction's frames until the one that marks its commit has been written,
// and nobody else writes until it gives up the write lock.

#include "store/db/log_writes.h"

#include <cstring>

#include <absl/strings/str_replace.h>
#include <sqlite3.h>

#include "base/text.h"

namespace cronwright::store {
namespace {

constexpr char kLayerName[] = "cronwright";
// SQLite's own write takes less than 128 KiB.
constexpr size_t kMaxHeldBytes = 120 << 10;
constexpr int kFrameHeaderBytes = 24;
constexpr int kWriteLock = 0;

sqlite3_vfs& PlainFileSystem() {
  static sqlite3_vfs& plain = *sqlite3_vfs_find(nullptr);
  return plain;
}

// It lies behind SQLite's own part of an open database or log.
struct FileLayer {
  const sqlite3_io_methods* plain = nullptr;
  sqlite3_io_methods methods{};

  // Of a database: its log, while that is open.
  FileLayer* log = nullptr;

  // Of a log.
  FileLayer* database = nullptr;
  std::string held;
  int64_t held_at = 0;
  bool is_committing = false;
};

void* PlaceOfLayer(sqlite3_file* file) {
  return reinterpret_cast<char*>(file) + PlainFileSystem().szOsFile;
}
FileLayer& LayerOf(sqlite3_file* file) { return *static_cast<FileLayer*>(PlaceOfLayer(file)); }

// After a failure the bytes stay held, since the transaction may go on and commit.
int WriteHeld(sqlite3_file* file) {
  FileLayer& log = LayerOf(file);
  if (log.held.empty()) return SQLITE_OK;
  const int code =
      log.plain->xWrite(file, log.held.data(), static_cast<int>(log.held.size()), log.held_at);
  if (code == SQLITE_OK) log.held.clear();
  return code;
}

template <auto kMethod, typename... Arguments>
int AfterHeld(sqlite3_file* file, Arguments... arguments) {
  const int code = WriteHeld(file);
  return code == SQLITE_OK ? (LayerOf(file).plain->*kMethod)(file, arguments...) : code;
}

// The second number in a frame's header is zero in all but the last of a transaction.
bool MarksCommit(const char* bytes, int size) {
  return size == kFrameHeaderBytes && std::memcmp(bytes + 4, "\0\0\0\0", 4) != 0;
}

int WriteToLog(sqlite3_file* file, const void* data, int size, sqlite3_int64 offset) {
  FileLayer& log = LayerOf(file);
  if (log.is_committing) return AfterHeld<&sqlite3_io_methods::xWrite>(file, data, size, offset);
  if (offset != log.held_at + std::ssize(log.held) || log.held.size() + size > kMaxHeldBytes) {
    if (const int code = WriteHeld(file); code != SQLITE_OK) return code;
    log.held_at = offset;
  }
  const auto* bytes = static_cast<const char*>(data);
  log.held.append(bytes, size);
  log.is_committing = MarksCommit(bytes, size);
  return SQLITE_OK;
}

// What is still held has been rolled back, and would later overwrite the next writer's frames.
int LockLog(sqlite3_file* file, int first, int count, int flags) {
  const FileLayer& database = LayerOf(file);
  if (database.log && first == kWriteLock && (flags & SQLITE_SHM_UNLOCK) != 0) {
    database.log->held.clear();
    database.log->is_committing = false;
  }
  return database.plain->xShmLock(file, first, count, flags);
}

// SQLite closes a log before its database.
int CloseLayered(sqlite3_file* file) {
  FileLayer& layer = LayerOf(file);
  if (layer.database) layer.database->log = nullptr;
  file->pMethods = layer.plain;
  std::destroy_at(&layer);
  return file->pMethods->xClose(file);
}

int OpenLayered(sqlite3_vfs* /*self*/, const char* name, sqlite3_file* file, int flags,
                int* granted) {
  const int code = PlainFileSystem().xOpen(&PlainFileSystem(), name, file, flags, granted);
  if (code != SQLITE_OK || (flags & (SQLITE_OPEN_MAIN_DB | SQLITE_OPEN_WAL)) == 0) return code;
  FileLayer& layer = *new (PlaceOfLayer(file)) FileLayer{file->pMethods, *file->pMethods};
  file->pMethods = &layer.methods;
  layer.methods.xClose = CloseLayered;
  if ((flags & SQLITE_OPEN_MAIN_DB) != 0) {
    layer.methods.xShmLock = LockLog;
    return SQLITE_OK;
  }
  layer.database = &LayerOf(sqlite3_database_file_object(name));
  layer.database->log = &layer;
  layer.held.reserve(kMaxHeldBytes);
  layer.methods.xWrite = WriteToLog;
  layer.methods.xRead = AfterHeld<&sqlite3_io_methods::xRead>;
  layer.methods.xSync = AfterHeld<&sqlite3_io_methods::xSync>;
  layer.methods.xTruncate = AfterHeld<&sqlite3_io_methods::xTruncate>;
  layer.methods.xFileSize = AfterHeld<&sqlite3_io_methods::xFileSize>;
  return SQLITE_OK;
}

int RegisterLayer() {
  // The first connection configures SQLite, which must come before any other use of it.
  io::OpenSqlite(":memory:", {}).IgnoreError();
  static sqlite3_vfs layered = PlainFileSystem();
  layered.zName = kLayerName;
  layered.szOsFile += sizeof(FileLayer);
  layered.xOpen = OpenLayered;
  return sqlite3_vfs_register(&layered, /*makeDflt=*/0);
}

}  // namespace

StatusOr<std::unique_ptr<io::SqlConnection>> OpenWithJoinedLogWrites(const std::string& path) {
  [[maybe_unused]] static const int kRegistered = RegisterLayer();
  const std::string uri = fmt::format(
      "file:{}?vfs={}", absl::StrReplaceAll(path, {{"%", "%25"}, {"?", "%3F"}, {"#", "%23"}}),
      kLayerName);
  auto connection = io::OpenSqlite(uri, {.create = false});
  if (connection.ok()) return connection;
  return Status(connection.status().code(),
                absl::StrReplaceAll(connection.status().message(), {{uri, path}}));
}

}  // namespace cronwright::store
