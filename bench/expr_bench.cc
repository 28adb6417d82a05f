// Evaluates compiled expressions over a small order list, and measures compiling and JSON.
#include <cstdlib>

#include <benchmark/benchmark.h>

#include "expr/json.h"
#include "expr/program.h"

namespace cronwright::expr {
namespace {

Value MakeBody(int order_count) {
  std::vector<Value> orders;
  orders.reserve(order_count);
  for (int i = 0; i < order_count; ++i) {
    orders.push_back(
        Value::Object({{"id", Value::Number(i)}, {"amount", Value::Number(10 + i * 20)}}));
  }
  return Value::Object(
      {{"name", Value::String("world")}, {"orders", Value::List(std::move(orders))}});
}

void Evaluate(benchmark::State& state, const char* source, int order_count) {
  const Program program = Program::Compile(source, Scope({"body"})).value();
  FixedBindings bindings({MakeBody(order_count)});
  for ([[maybe_unused]] auto step : state) {
    StatusOr<Value> result = program.Evaluate(bindings);
    if (!result.ok()) std::abort();
    benchmark::DoNotOptimize(result);
  }
}

constexpr const char* kFilter = "size(body.orders.filter(o, o.amount > 100))";
constexpr const char* kMap = "body.orders.map(o, o.amount * 1.2)";

BENCHMARK_CAPTURE(Evaluate, concatenate, R"("hello " + body.name + "!")", 10);
BENCHMARK_CAPTURE(Evaluate, filter, kFilter, 10);
BENCHMARK_CAPTURE(Evaluate, map, kMap, 10);
BENCHMARK_CAPTURE(Evaluate, condition, R"(has(body.name) && body.name.startsWith("w") ? 1 : 2)",
                  10);
BENCHMARK_CAPTURE(Evaluate, map_100000, kMap, 100'000);
BENCHMARK_CAPTURE(Evaluate, json_100000, "fromJson(toJson(body))", 100'000);

void Compile(benchmark::State& state) {
  const Scope scope({"body", "vars", "now"});
  for ([[maybe_unused]] auto step : state) {
    benchmark::DoNotOptimize(
        Program::Compile(R"({"text": "sent " + body.id, "date": string(now)})", scope).value());
  }
}
BENCHMARK(Compile);

}  // namespace
}  // namespace cronwright::expr

BENCHMARK_MAIN();
