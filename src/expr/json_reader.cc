#include <algorithm>
#include <iterator>

#include <absl/container/inlined_vector.h>
#include <nlohmann/json.hpp>

#include "base/text_error.h"
#include "expr/json.h"
#include "expr/json_typed.h"
#include "expr/number_reader.h"

namespace cronwright::expr {
namespace {

// Builds values from nlohmann's SAX events. The parts of open containers wait on one stack, so
// that each container is allocated once, at its final size.
class ValueBuilder {
 public:
  bool null() { return Add(Value()); }
  bool boolean(bool value) { return Add(Value::Bool(value)); }
  bool number_integer(int64_t value) { return Add(Value::Number(value)); }
  bool number_unsigned(uint64_t value) { return Add(ToStored(Value::Uint(value))); }
  bool number_float(double value, const std::string& text) {
    return Add(DoubleOrText(text, value));
  }
  bool string(const std::string& text) { return Add(Value::String(text)); }
  bool key(const std::string& text) { return string(text); }
  static bool binary(const nlohmann::json::binary_t&) { return false; }
  bool start_array(size_t) { return Open(); }
  bool start_object(size_t) { return Open(); }

  bool end_array() {
    const std::span<Value> parts = OpenParts();
    return Close(Value::List({std::move_iterator(parts.begin()), std::move_iterator(parts.end())}));
  }

  bool end_object() {
    const std::span<Value> parts = OpenParts();
    Value map = Value::Map(parts.size() / 2);
    for (size_t i = 0; i < parts.size(); i += 2) {
      map.Set(std::move(parts[i]), std::move(parts[i + 1]));
    }
    return Close(std::move(map));
  }

  bool parse_error(size_t position, const std::string&, const std::exception& error) {
    // Keeps the cause, without the library's prefix and without the input that it quotes.
    std::string_view cause = error.what();
    const size_t dash = cause.find(" - ");
    cause = dash != std::string_view::npos ? cause.substr(dash + 3) : "a number is out of range";
    cause = cause.substr(0, cause.find("; last read"));
    error_ = {.message = fmt::format("invalid JSON at byte {}: {}", position, cause),
              .offset = std::max<size_t>(position, 1) - 1};
    return false;
  }

  Value TakeResult() { return std::move(stack_.back()); }
  const TextError& error() const { return error_; }

 protected:
  bool Add(Value value) {
    weight_ += value.weight();
    stack_.push_back(std::move(value));
    if (weight_ <= kMaxValueWeight) return true;
    error_.message = fmt::format("the JSON needs over {} MiB of memory", kMaxValueWeight >> 20);
    return false;
  }

 private:
  struct Start {
    size_t position;  // in `stack_`
    size_t weight_before;
  };

  bool Open() {
    starts_.push_back({stack_.size(), weight_});
    if (starts_.size() <= kMaxValueDepth) return true;
    error_.message = fmt::format("the JSON is nested more than {} levels deep", kMaxValueDepth);
    return false;
  }

  std::span<Value> OpenParts() { return std::span(stack_).subspan(starts_.back().position); }

  bool Close(Value container) {
    stack_.resize(starts_.back().position);
    weight_ = starts_.back().weight_before;
    starts_.pop_back();
    return Add(std::move(container));
  }

  absl::InlinedVector<Value, 32> stack_;
  absl::InlinedVector<Start, 8> starts_;
  size_t weight_ = 0;
  TextError error_;
};

struct TypedValueBuilder : ValueBuilder {
  bool number_integer(int64_t value) { return Add(Value::Int(value)); }
  bool number_unsigned(uint64_t value) {
    return Add(value >> 63 == 0 ? Value::Int(static_cast<int64_t>(value)) : Value::Uint(value));
  }
};

template <typename Builder>
StatusOr<Value> Parse(std::string_view text) {
  // nlohmann takes a zero byte for the end, and would pass over what follows it.
  if (const size_t at = text.find('\0'); at != std::string_view::npos) {
    return ToStatus({fmt::format("invalid JSON at byte {}: a zero byte", at + 1), at});
  }
  Builder builder;
  if (nlohmann::json::sax_parse(text.begin(), text.end(), &builder)) return builder.TakeResult();
  TextError error = builder.error();
  error.offset = std::min(error.offset, text.size());
  return ToStatus(error);
}

}  // namespace

StatusOr<Value> FromJson(std::string_view text) { return Parse<ValueBuilder>(text); }
StatusOr<Value> FromTypedJson(std::string_view text) { return Parse<TypedValueBuilder>(text); }

}  // namespace cronwright::expr
