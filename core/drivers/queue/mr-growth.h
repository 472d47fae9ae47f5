/* What is new in a dropped file that starts with all the bytes that were stored of it before. */
#pragma once

#include "model/mr-datastore.h"

typedef enum
{
  MR_GROWTH_NOTHING, /* only white space */
  MR_GROWTH_WHOLE,   /* what was stored gave no rows */
  MR_GROWTH_ROWS,    /* the file reads as its new rows once a span of bytes is left out */
  MR_GROWTH_TORN,    /* its new rows cannot be told from the old */
} MrGrowthKind;

typedef struct
{
  MrGrowthKind kind;
  gint64 from, to; /* that span, or 0 */
} MrGrowth;

/* The file at @path, one of @table, had @before bytes. */
MrGrowth mr_growth_find (const MrDatastore *table, const char *path, gint64 before);
