#include "store/retention/slice.h"

#include <algorithm>

#include "store/cluster/leadership.h"
#include "store/db/database.h"
#include "store/db/upkeep.h"

namespace cronwright::store {

Duration SliceTime(Store& store) { return absl::Milliseconds(HasOneWriter(store) ? 10 : 1000); }

void SliceSize::Note(int64_t done, Duration took, Duration limit) {
  constexpr int64_t kFewest = 16;
  constexpr int64_t kMost = 1024;
  if (absl::AbsDuration(took) >= limit) {
    rows_ = std::max(kFewest, std::min(done, rows_ * 2 / 3));
  } else if (done >= rows_) {
    rows_ = std::min(kMost, 2 * rows_);
  }
}

StatusOr<int64_t> ReadCounter(Store& store, std::string_view name) {
  ASSIGN_OR_RETURN(const auto value, store.db().Find("SELECT value FROM counters WHERE name = $1",
                                                     {name}, &Row::Int));
  return value.value_or(0);
}

Status Turn::Begin() {
  ASSIGN_OR_RETURN(writes_, ReadCounter(store_, counter_));
  return OkStatus();
}

Status Turn::Write(const std::function<Status()>& body) {
  return store_.Transaction([&]() -> Status {
    ASSIGN_OR_RETURN(const int64_t number, store_.db().NewIds(counter_, 1));
    return number == ++writes_ ? body() : OutOfDate("someone else has changed the store");
  });
}

}  // namespace cronwright::store
