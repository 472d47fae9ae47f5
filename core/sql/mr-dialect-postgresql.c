#include "sql/mr-dialect-private.h"

const MrDialect *
mr_dialect_postgresql (void)
{
  static const MrDialect dialect = {
    .name = "postgresql",
    .name_quote = '"',
    .append_text = mr_print_quoted,
  };

  return &dialect;
}
