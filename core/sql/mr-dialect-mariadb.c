#include "sql/mr-dialect-private.h"

const MrDialect *
mr_dialect_mariadb (void)
{
  static const MrDialect dialect = {
    .name = "mariadb",
    .name_quote = '"',
    .append_text = mr_print_quoted,
  };

  return &dialect;
}
