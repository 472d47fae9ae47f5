/* Takes the changes that a log gives, and reads every value. */
#pragma once

#include "drivers/mr-log.h"

typedef struct
{
  MrLogSink sink;
  const MrLogTable *table;
  guint n_changes;
} FuzzSink;

FuzzSink fuzz_sink_for (const MrLogTable *table);
/* Adds a column with the type that @type spells. */
void fuzz_add_column (MrDatastore *table, const char *name, const char *type);
