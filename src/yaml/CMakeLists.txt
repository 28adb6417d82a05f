cronwright_module(yaml PUBLIC base PRIVATE PkgConfig::yaml-0.1 absl::flat_hash_map)
