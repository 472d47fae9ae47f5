/* What a source knows of the size and spread of a table. It may be old or wrong, so it guides
 * choices, and no result depends on it. */
#pragma once

#include "drivers/mr-driver.h"

typedef struct
{
  double distinct; /* values, or 0 if that is not known */
  double nulls;    /* their share of the rows */
  gboolean has_range;
  double low, high; /* as mr_value_get_position() gives them */
  gboolean indexed; /* an index starts with it */
} MrColumnStatistics;

struct _MrStatistics
{
  const MrDatastore *table; /* only while a driver fills it */
  double rows;              /* negative if that is not known */
  GHashTable *columns;      /* a name -> MrColumnStatistics */
};

MrStatistics *mr_statistics_new (const MrDatastore *table);
MrStatistics *mr_statistics_ref (MrStatistics *self);
void mr_statistics_unref (gpointer self);
/* Returns: (transfer none): the entry of the column @name, which is added if it is missing. */
MrColumnStatistics *mr_statistics_get_column (MrStatistics *self, const char *name);
/* Whether the values of the column @name have a range. */
gboolean mr_statistics_has_positions (const MrStatistics *self, const char *name);
/* Widens the range of the column @name to hold the value that @text (may be NULL) spells. */
void mr_statistics_add_bound (MrStatistics *self, const char *name, const char *text);

/* Whether @value has a place on a line: a number itself, or a date or time as days. */
gboolean mr_value_get_position (const MrValue *value, double *out_position);
