// The input is read as CSV, as a workbook, and as the XML of a workbook's sheet, since few inputs
// would get past a zip's checksums. It is also the text of a cell, which must survive a round trip.

#include <cstdint>
#include <cstdlib>

#include <zip.h>

#include "base/utf8.h"
#include "io/spreadsheet/spreadsheet.h"
#include "io/spreadsheet/xlsx_values.h"

namespace cronwright::io {
namespace {

const Cancellation kNever;

std::string WithCell(std::string_view text, SheetFormat format) {
  const SheetSource source = {{"a", "b"}, 1, [&](size_t, size_t) { return text; }};
  return WriteSheet(source, {.format = format}, kNever).value();
}

std::string WithSheetXml(std::string_view xml) {
  static const std::string kWorkbook = WithCell("2027-01-31", SheetFormat::kXlsx);
  zip_source_t* buffer = zip_source_buffer_create(kWorkbook.data(), kWorkbook.size(), 0, nullptr);
  zip_source_keep(buffer);
  zip_t* archive = zip_open_from_source(buffer, 0, nullptr);
  zip_file_add(archive, "xl/worksheets/sheet1.xml",
               zip_source_buffer(archive, xml.data(), xml.size(), 0), ZIP_FL_OVERWRITE);
  zip_close(archive);
  std::string bytes(kWorkbook.size() + 2 * xml.size() + 1024, 0);
  zip_source_open(buffer);
  bytes.resize(zip_source_read(buffer, bytes.data(), bytes.size()));
  zip_source_close(buffer);
  zip_source_free(buffer);
  return bytes;
}

void Exercise(const std::string& input) {
  ReadSheet(input, {.format = SheetFormat::kCsv}, kNever).IgnoreError();
  ReadSheet(input, {.format = SheetFormat::kXlsx}, kNever).IgnoreError();
  ReadSheet(WithSheetXml("<a>" + input + "</a>"), {.format = SheetFormat::kXlsx}, kNever)
      .IgnoreError();
  NumberFormat::FromCode(input);
  ToSerialDate(input);

  // Reading turns CR into LF, and a zero byte is not text.
  if (input.empty() || !IsValidUtf8(input) || input.find_first_of("\r\0", 0, 2) != input.npos)
    return;
  const ReadSheetOptions as_text = {.delimiter = ',',
                                    .header_row = 1,
                                    .types = {{"a", ColumnType::kText}, {"b", ColumnType::kText}}};
  const Sheet sheet = ReadSheet(WithCell(input, SheetFormat::kCsv), as_text, kNever).value();
  if (sheet.rows.at(0).cells != std::vector<Cell>(2, std::string_view(input))) std::abort();
}

}  // namespace
}  // namespace cronwright::io

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  cronwright::io::Exercise({reinterpret_cast<const char*>(data), size});
  return 0;
}
