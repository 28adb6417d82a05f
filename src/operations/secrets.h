#pragma once

#include <memory>
#include <string>

#include "model/secrets.h"
#include "store/database.h"

namespace cronwright::operations {

/// For the project's runs. With no database there is no store, and so no secret.
StatusOr<std::shared_ptr<const Secrets>> LoadSecrets(store::Database* database,
                                                     const std::string& project);

}  // namespace cronwright::operations
