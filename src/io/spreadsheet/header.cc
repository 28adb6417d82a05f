#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include "base/text.h"
#include "base/utf8.h"
#include "io/spreadsheet/formats.h"
#include "io/spreadsheet/spelling.h"

namespace cronwright::io {
namespace {

constexpr size_t kMaxRowsAboveHeader = 20;

struct Shape {
  size_t number;
  size_t width;
  size_t filled;
  size_t words;
  bool has_label;  // as in `Exported:`, before its value

  explicit Shape(const SheetRow& row)
      : number(row.number),
        width(row.cells.size()),
        filled(row.cells.size() - std::ranges::count(row.cells, Cell())),
        words(std::ranges::count_if(row.cells, IsWord)),
        has_label(TextOf(row.cells.front()).ends_with(':')) {}
};

// Whether the first of `rows` is a title or a note, because a later one makes a better header. One
// that is merely wider does not: that may be a record with a stray delimiter.
bool IsPreamble(std::span<const Shape> rows) {
  const Shape& first = rows.front();
  // pandas leaves the column of its index without a name.
  if (rows.size() > 1 && first.filled == 1 && first.width == 2 && rows[1].width == 2 &&
      rows[1].number == first.number + 1) {
    return false;
  }
  for (size_t i = 1; i < rows.size(); ++i) {
    const Shape& later = rows[i];
    if (first.filled == 1 && later.filled > 1 && later.words > 0) return true;
    if (later.words < later.filled || later.has_label) continue;
    const bool after_gap = later.number > rows[i - 1].number + 1;
    const bool has_values = first.words < first.filled;
    if (later.filled > first.filled && (after_gap || has_values || first.has_label)) return true;
    if (later.filled == first.filled && first.has_label && (after_gap || has_values)) return true;
    if (later.filled > 2 * first.filled) return true;
  }
  return false;
}

bool IsSetOff(std::span<const SheetRow> rows, size_t index) {
  return rows[index].number > rows[index - 1].number + 1;
}

// Whether the row is set off from those above, and has only names, one of them above numbers.
bool StartsTable(std::span<const SheetRow> rows, size_t index) {
  if (index + 1 >= rows.size() || !IsSetOff(rows, index) || IsSetOff(rows, index + 1)) return false;
  const std::vector<Cell>& cells = rows[index].cells;
  const auto is_name = [](const Cell& cell) {
    return IsWord(cell) && !IsPlaceholder(TextOf(cell));
  };
  if (cells.size() < 2 || !std::ranges::all_of(cells, is_name)) return false;
  for (size_t column = 0; column < cells.size(); ++column) {
    const auto has_number = [column](const SheetRow& row) { return IsNumber(row[column]); };
    if (std::ranges::all_of(rows.subspan(index + 1), has_number)) return true;
  }
  return false;
}

bool HasDateOrLabel(const SheetRow& row) {
  return std::ranges::any_of(row.cells, [](const Cell& cell) {
    return TextOf(cell).find_first_of("0123456789:") != std::string::npos;
  });
}

// The numbers in a header are years or dates, or they count, as weeks do.
bool HasAmounts(const SheetRow& row) {
  std::vector<double> numbers;
  for (const Cell& cell : row.cells) {
    if (IsNumber(cell)) numbers.push_back(NumberIn(cell, '.').value_or(0));
  }
  const auto is_time = [](double n) { return (n >= 1900 && n <= 2100) || MayBeDateSerial(n); };
  const auto is_step = [](double a, double b) { return b == a + 1; };
  return !std::ranges::all_of(numbers, is_time) &&
         std::ranges::adjacent_find(numbers, is_step) == numbers.end();
}

// A later row that may be the header, if that at `index` is a note such as `Account,12345`, or a
// title with the delimiter in it, such as `Sales, January 2027`. Otherwise null.
const SheetRow* RivalBelow(std::span<const SheetRow> rows, size_t index) {
  const Shape header(rows[index]);
  for (size_t i = index + 1; i < rows.size(); ++i) {
    const bool may_be_title = i == index + 1 && header.filled == 2 && HasDateOrLabel(rows[index]);
    if ((may_be_title || header.words < header.filled) && StartsTable(rows, i) &&
        rows[i].cells.size() >= header.filled) {
      return &rows[i];
    }
  }
  return nullptr;
}

// What passed for a title may name the only column that has a name, and `index` be a record.
const SheetRow* RivalAbove(std::span<const SheetRow> rows, size_t index) {
  size_t first = index;
  while (first > 0 && !IsSetOff(rows, first) && Shape(rows[first - 1]).filled == 1) --first;
  const auto above = rows.subspan(first, index - first);
  const auto below = rows.subspan(index + 1);
  if (above.empty()) return nullptr;
  const bool is_one_word = TextOf(above.front().cells.back()).find(' ') == std::string::npos;
  if (above.size() == 1) return is_one_word && HasAmounts(rows[index]) ? &above.front() : nullptr;
  const auto is_single = [](const SheetRow& row) { return row.cells.size() == 1; };
  const bool is_list = Shape(rows[index]).filled == 2 &&
                       2 * std::ranges::count_if(below, is_single) >= std::ssize(below) &&
                       (above.size() > 3 || ((is_one_word || above.size() > 2) &&
                                             std::ranges::none_of(above, HasDateOrLabel)));
  return is_list ? &above.front() : nullptr;
}

StatusOr<size_t> FindHeader(const std::vector<SheetRow>& rows, const ReadSheetOptions& options) {
  if (options.header_row != 0) {
    const auto found = std::ranges::find(rows, options.header_row, &SheetRow::number);
    if (found == rows.end()) return Invalid("headerRow is {}, which is empty", options.header_row);
    return found - rows.begin();
  }
  const auto top = std::span(rows).first(std::min(rows.size(), kMaxRowsAboveHeader));
  const std::vector<Shape> shapes(top.begin(), top.end());
  size_t index = 0;
  while (IsPreamble(std::span(shapes).subspan(index))) ++index;
  const std::span<const Shape> below = std::span(shapes).subspan(index + 1);
  if (index > 0 && shapes[index].width > 1 && !below.empty() &&
      std::ranges::all_of(below, [](const Shape& shape) { return shape.width == 1; })) {
    return Invalid(
        "{} has several cells, but the rows below it have one; set headerRow to {} if it is the "
        "header, or else set delimiter to one that the values lack",
        PlaceOf(rows[index], options.format), rows[index].number);
  }
  for (const SheetRow* rival : {RivalAbove(top, index), RivalBelow(top, index)}) {
    if (!rival) continue;
    const auto [upper, lower] = std::minmax({rival, &rows[index]});
    return Invalid("either {} or {} could be the header; set headerRow to {} or to {}",
                   PlaceOf(*upper, options.format), PlaceOf(*lower, options.format), upper->number,
                   lower->number);
  }
  if (shapes[index].words > 0) return index;
  return Invalid("{} has no names, so it seems to be no header; set columns, or headerRow",
                 PlaceOf(rows[index], options.format));
}

// A column without a name gets one, and a name that repeats gets a number, so nothing is lost.
std::vector<std::string> NamesOf(const SheetRow& header) {
  std::vector<std::string> names;
  std::map<std::string, int> uses;
  for (const Cell& cell : header.cells) {
    std::string base(Trim(TextOf(cell)));
    if (base.empty()) base = fmt::format("column{}", names.size() + 1);
    std::string name = base;
    while (uses.contains(name)) name = fmt::format("{}_{}", base, ++uses[base]);
    uses[name] = 1;
    names.push_back(std::move(name));
  }
  return names;
}

// A table may start further right than column A.
void DropEmptyLeadingColumns(std::span<SheetRow> rows, std::vector<Merge>& merges) {
  ptrdiff_t empty = kMaxSheetColumns;
  for (const SheetRow& row : rows) {
    const auto filled =
        std::ranges::find_if(row.cells, [](const Cell& cell) { return cell != Cell(); });
    empty = std::min(empty, filled - row.cells.begin());
  }
  for (SheetRow& row : rows) row.cells.erase(row.cells.begin(), row.cells.begin() + empty);
  std::erase_if(merges, [&](const Merge& merge) { return std::cmp_less(merge.column, empty); });
  for (Merge& merge : merges) merge.column -= empty;
}

Status CheckIsSound(const Sheet& sheet, size_t row) {
  const auto fault = sheet.faults.find(row);
  return fault == sheet.faults.end() ? OkStatus() : Invalid("{}", fault->second);
}

}  // namespace

Status TakeHeader(Sheet& sheet, const ReadSheetOptions& options) {
  std::vector<SheetRow>& rows = sheet.rows;
  sheet.columns = options.columns;
  if (rows.empty()) return OkStatus();
  std::string header_place = "the setting columns";
  size_t header_row = 0;
  if (options.columns.empty() || options.header_row != 0) {
    ASSIGN_OR_RETURN(const size_t index, FindHeader(rows, options));
    header_row = rows[index].number;
    if (options.columns.empty()) {
      RETURN_IF_ERROR(CheckIsSound(sheet, header_row));
      if (options.merged_cells != MergedCells::kFirst) FillMergedHeader(sheet, rows[index]);
      DropEmptyLeadingColumns(std::span(rows).subspan(index), sheet.merges);
      sheet.columns = NamesOf(rows[index]);
      header_place = "the header in " + PlaceOf(rows[index], options.format);
    }
    rows.erase(rows.begin(), rows.begin() + index + 1);
  }
  RETURN_IF_ERROR(KeepOnlyRecords(sheet, options));
  for (const SheetRow& row : rows) RETURN_IF_ERROR(CheckIsSound(sheet, row.number));
  RETURN_IF_ERROR(FillMergedRecords(sheet, header_row, options.merged_cells));
  for (const SheetRow& row : rows) {
    if (row.cells.size() <= sheet.columns.size()) continue;
    return Invalid("{}: \"{}\" is in column {}, but {} has {}; {}, or set headerRow",
                   PlaceOf(row, options.format), Abbreviate(TextOf(row.cells.back()), 100),
                   row.cells.size(), header_place, Count(sheet.columns.size(), "name"),
                   options.format == SheetFormat::kXlsx
                       ? "give the column a name"
                       : "put quotes around a value that holds the delimiter, or set delimiter");
  }
  return OkStatus();
}

}  // namespace cronwright::io
