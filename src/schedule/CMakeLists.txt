cronwright_module(schedule PUBLIC base PRIVATE PkgConfig::libical)
