#pragma once

#include <memory>
#include <string>

#include "io/sql/connection.h"

struct sqlite3;

namespace cronwright::io {

/// For code in this folder that also calls SQLite itself.
class SqliteHandle : public SqlConnection {
 public:
  virtual sqlite3* get() const = 0;

  /// Compiles a statement that is about to run, and checks the number of its arguments.
  virtual Status Check(std::string_view statement, size_t argument_count) = 0;

  /// The failure of the latest call on get().
  virtual Status LastError() const = 0;
};

StatusOr<std::unique_ptr<SqliteHandle>> OpenSqliteHandle(const std::string& path,
                                                         const SqliteOptions& options);

}  // namespace cronwright::io
