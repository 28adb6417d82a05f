cronwright_module(store PUBLIC model PRIVATE PkgConfig::libsodium)
