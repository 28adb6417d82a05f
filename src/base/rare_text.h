#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace cronwright {

/// A string that is nearly always empty, in a quarter of the room. For what the server holds for
/// each of many thousand runs.
class RareText {
 public:
  RareText() = default;
  // Implicit, since it stands in for a string.
  RareText(std::string text)
      : text_(text.empty() ? nullptr : std::make_unique<std::string>(std::move(text))) {}
  RareText(std::string_view text) : RareText(std::string(text)) {}
  RareText(const char* text) : RareText(std::string(text)) {}
  operator std::string_view() const { return str(); }

  RareText(const RareText& other) : RareText(other.str()) {}
  RareText(RareText&&) = default;
  RareText& operator=(RareText other) {
    text_ = std::move(other.text_);
    return *this;
  }

  bool empty() const { return !text_; }
  size_t size() const { return str().size(); }
  void clear() { text_.reset(); }
  const std::string& str() const { return text_ ? *text_ : kEmpty; }
  bool operator==(std::string_view other) const { return str() == other; }

 private:
  static inline const std::string kEmpty;

  std::unique_ptr<const std::string> text_;
};

}  // namespace cronwright
