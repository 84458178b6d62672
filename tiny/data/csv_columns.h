// What the rows at the top of a table say about its columns.
#pragma once

#include "csv_rows.h"
#include "load.h"

namespace tiny::detail::data {

struct Columns {
  Cells header;  // may be empty
  size_t count = 0;
  std::optional<size_t> label = {};
  bool label_is_named = false;
  std::vector<size_t> values = {};   // in the order in which a sample takes them
  std::vector<size_t> remarks = {};  // named, and with text or nothing in the first sample
  std::vector<size_t> unknown = {};  // named, but not among the model's

  std::string name(size_t column) const;  // column 2 ("speed")
  std::vector<int64_t> sample_dims() const;
  Cells value_names() const;  // none where they only number the pixels of a picture
};

// Reads past titles and the header, and leaves the first sample in `row`.
Cells read_header(CsvRows& rows, std::optional<Row>& row);

// A model that knows its columns takes them by name. Otherwise they are taken as they stand, and a
// table of just as many as the model's input, or as a square picture, has no labels.
Columns choose_columns(const Source& source, const Cells& header, const Cells& first_sample,
                       const LoadOptions& options);

}  // namespace tiny::detail::data
