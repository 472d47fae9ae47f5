#include "fuzz.h"

#include "mr-config.h"

const FuzzTarget fuzz_targets[] = {
  { "csv", fuzz_csv },
  { "excel", fuzz_excel },
  { "xsd", fuzz_xsd },
  { "json", fuzz_json },
  { "template", fuzz_template },
  { "cron", fuzz_cron },
  { "value", fuzz_value },
  { "export", fuzz_export },
#ifdef MR_WITH_POSTGRESQL
  { "pgoutput", fuzz_pgoutput },
#endif
#ifdef MR_WITH_MARIADB
  { "binlog", fuzz_binlog },
#endif
#ifdef MR_WITH_TRINO
  { "trino", fuzz_trino },
#endif
  { NULL },
};

char *
fuzz_take_piece (const char **text, gsize *size, gsize *out_length)
{
  const guint8 *start = (const guint8 *) *text;

  if (*size <= 2)
    return NULL;
  *out_length = CLAMP ((gsize) (start[0] | start[1] << 8), 1, *size - 2);
  *text += 2 + *out_length;
  *size -= 2 + *out_length;
  return g_memdup2 (start + 2, *out_length);
}

void
fuzz_touch (const MrValue *value)
{
  g_free (mr_value_to_string (value));
}
