cronwright_module(blocks PUBLIC model PRIVATE absl::strings)
