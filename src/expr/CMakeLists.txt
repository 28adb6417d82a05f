cronwright_module(expr
  PUBLIC base
  PRIVATE absl::hash nlohmann_json::nlohmann_json PkgConfig::libsodium PkgConfig::openssl
          PkgConfig::re2 PkgConfig::yaml-0.1)
