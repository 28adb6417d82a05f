#include "operations/secrets.h"

namespace cronwright::operations {

StatusOr<std::shared_ptr<const Secrets>> LoadSecrets(store::Database* /*database*/,
                                                     const std::string& project) {
  return std::make_shared<const Secrets>(Secrets{.project = project});
}

}  // namespace cronwright::operations
