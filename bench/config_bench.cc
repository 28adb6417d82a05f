#include <benchmark/benchmark.h>

#include "config/test_project.h"

namespace cronwright::config {
namespace {

// Flows that share a schedule, and each have an expression of their own.
std::string ManyFlows(int64_t count) {
  std::string text = R"(
connectors: [{name: sink, type: http-client, settings: {baseURL: "http://127.0.0.1:9"}}]
flows:
)";
  for (int64_t i = 0; i < count; ++i) {
    text += fmt::format(R"(  - name: f{0}
    schedule: "0,15,30,45 * * * * *"
    startAt: "2027-01-01T00:00:00Z"
    endAt: "2027-01-02T00:00:00Z"
    process:
      - type: rest
        settings: {{connector: sink, method: POST, path: /f, body: "{{}}", query: {{i: '"{0}"', t: string(int(event.fireAt))}}}}
)",
                        i);
  }
  return text;
}

void LoadFlows(benchmark::State& state) {
  const std::string text = ManyFlows(state.range(0));
  for (auto _ : state) {
    const Loaded loaded = LoadText(text, {}, {.catalog = &TestCatalog()});
    if (!loaded.project) state.SkipWithError(Render(loaded.diagnostics).c_str());
  }
  state.SetItemsProcessed(state.iterations() * state.range(0));
}
BENCHMARK(LoadFlows)->Arg(10'000)->Arg(100'000)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace cronwright::config

BENCHMARK_MAIN();
