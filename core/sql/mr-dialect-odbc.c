#include "sql/mr-dialect-private.h"

const MrDialect *
mr_dialect_odbc (void)
{
  static const MrDialect dialect = {
    .name = "odbc",
    .name_quote = '"',
    .append_text = mr_print_quoted,
  };

  return &dialect;
}
