#include <algorithm>

#include "base/text.h"
#include "base/utf8.h"
#include "blocks/data/spreadsheet_block.h"
#include "blocks/groups.h"
#include "blocks/message.h"
#include "expr/json.h"

namespace cronwright::blocks {
namespace {

using enum SettingKind;
using expr::Value;

// A spreadsheet keeps 15 digits, so a longer whole number is written as text.
constexpr int64_t kFirstInexactNumber = 1'000'000'000'000'000;

// `scratch` keeps text that had to be made.
io::Cell CellOf(const Value* value, std::string& scratch) {
  if (!value || value->is_null()) return {};
  if (value->is_bool()) return value->AsBool();
  if (value->is_string()) return value->AsString();
  if (value->is_number() &&
      (!value->ToInt() || std::abs(value->ToDouble()) < kFirstInexactNumber)) {
    return value->ToDouble();
  }
  return std::string_view(scratch = expr::ToText(*value));
}

class SpreadsheetWrite : public SheetBlock {
 public:
  explicit SpreadsheetWrite(const Settings& settings)
      : SheetBlock(settings),
        rows_(settings["rows"].expr()),
        byte_order_mark_(settings["bom"].flag()),
        quotes_(settings["quotes"].flag()),
        escape_formulas_(settings["escapeFormulas"].flag()),
        atomic_(settings["atomic"].flag()) {}

  io::Task<Status> Execute(Frame& frame) const override {
    CO_ASSIGN_OR_RETURN(const FileRef file, co_await file_.Resolve(frame));
    CO_ASSIGN_OR_RETURN(const io::SheetFormat format, FormatOf(file));
    CO_ASSIGN_OR_RETURN(const Value rows, co_await frame.run->Evaluate(rows_, frame));
    if (frame.run->dry_run()) {
      const std::string what = rows.is_list() ? Count(std::ssize(rows.AsList()), "row") : "rows";
      frame.run->Log(LogKind::kPlan, fmt::format("write {} to {}", what, file.label));
      co_return OkStatus();
    }
    co_return co_await WithFile(frame, "write", file, [&](io::FileAt at) {
      ASSIGN_OR_RETURN(const std::string bytes,
                       Encode(expr::ToStored(rows), format, *frame.cancellation));
      return io::WriteAtomically(
                 at, io::StreamOf(bytes),
                 {.create_directories = file.connection->create_directories, .atomic = atomic_})
          .status();
    });
  }

 private:
  // The setting's columns, or else every key in the order in which they first appear.
  StatusOr<std::vector<std::string>> ColumnsOf(std::span<const Value> rows) const {
    Value seen = Value::Map();
    std::vector<std::string> keys;
    for (const Value& row : rows) {
      if (!row.is_map()) {
        return Invalid("rows must give a list of objects, but item {} is {}", &row - rows.data(),
                       expr::KindName(row.kind()));
      }
      for (const expr::MapEntry& entry : row.AsMap()) {
        if (!seen.Find(entry.key) && seen.Set(entry.key, {}))
          keys.emplace_back(entry.key.AsString());
      }
    }
    const auto is_known = [&](const std::string& column) { return seen.Find(column) != nullptr; };
    if (!keys.empty() && !columns_.empty() && std::ranges::none_of(columns_, is_known)) {
      return Invalid("no row has any of the columns; they have {}",
                     Abbreviate(ListInWords(keys, "and"), 500));
    }
    for (const std::string& column : columns_) {
      const auto is_alike = [&](const std::string& key) {
        return EqualsIgnoreCase(key, column) && std::ranges::count(columns_, key) == 0;
      };
      if (is_known(column)) continue;
      if (const auto key = std::ranges::find_if(keys, is_alike); key != keys.end())
        return Invalid("no row has the column \"{}\"; did you mean \"{}\"?", column, *key);
    }
    return columns_.empty() ? keys : columns_;
  }

  StatusOr<std::string> Encode(const Value& list, io::SheetFormat format,
                               const io::Cancellation& cancellation) const {
    if (!list.is_list()) {
      return Invalid("rows must give a list of objects, but {} gives {}", rows_.source(),
                     expr::KindName(list.kind()));
    }
    const std::span<const Value> rows = list.AsList();
    io::SheetSource source = {.row_count = rows.size()};
    ASSIGN_OR_RETURN(source.columns, ColumnsOf(rows));
    std::string scratch;
    source.cell_at = [&](size_t row, size_t column) {
      return CellOf(rows[row].Find(source.columns[column]), scratch);
    };
    return io::WriteSheet(source,
                          {format, sheet_, delimiter_, byte_order_mark_, quotes_, escape_formulas_},
                          cancellation);
  }

  expr::Program rows_;
  bool byte_order_mark_;
  bool quotes_;
  bool escape_formulas_;
  bool atomic_;
};

}  // namespace

void AddSpreadsheetBlocks(Catalog& catalog) {
  AddSpreadsheetReadBlock(catalog);
  catalog.blocks.push_back(
      {"spreadsheet-write",
       "Writes a list of objects as a CSV or XLSX file, which appears whole or not at all.",
       FileSetting::Declare(
           {SheetBlock::DeclareFormat(),
            {.name = "rows",
             .kind = kExpr,
             .fallback = "body",
             .doc = "A list with an object for each row."},
            {.name = "columns",
             .shape = SettingShape::kList,
             .doc = "The keys to write, in order. Without it: all, in the order in which they "
                    "appear."},
            {.name = "sheet", .doc = "XLSX: the sheet's name. Without it: `Sheet1`."},
            {.name = "delimiter", .doc = "CSV: one character, or `tab`. Without it: a comma."},
            {.name = "quotes",
             .kind = kBool,
             .fallback = "true",
             .doc =
                 "CSV: `false` writes no quotes around values, and fails for one that needs them."},
            {.name = "escapeFormulas",
             .kind = kBool,
             .fallback = "true",
             .doc = "CSV: `false` writes no apostrophe before text that a spreadsheet would run."},
            AtomicSetting(),
            {.name = "bom",
             .kind = kBool,
             .doc = "CSV: starts with the mark by which Excel recognises UTF-8."}}),
       Create<SpreadsheetWrite>});
}

}  // namespace cronwright::blocks
