# Each NAME_bench.cc measures the module NAME. Build one with `scripts/build NAME_bench`.
file(GLOB sources CONFIGURE_DEPENDS *_bench.cc)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM target)
  string(REPLACE _bench "" module ${target})
  add_executable(${target} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(${target} PRIVATE ${module} benchmark::benchmark)
endforeach()

foreach(tool IN ITEMS put_load put_loop sink spawn_loop tick_loop)
  add_executable(${tool} EXCLUDE_FROM_ALL ${tool}.cc)
endforeach()
target_link_libraries(put_loop PRIVATE store)
