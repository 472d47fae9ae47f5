/* For dialects that lack PostgreSQL's intervals: one is taken apart where it is used. */
#pragma once

#include "sql/mr-template.h"

enum
{
  MR_PART_MONTHS,
  MR_PART_DAYS,
  MR_PART_MICROSECONDS,
  MR_N_PARTS,
};

/* Templates of integers, with NULL for a part that is always zero. One part at least is set. */
typedef struct
{
  const char *of[MR_N_PARTS];
  gboolean fine; /* it may hold less than a millisecond */
} MrIntervalParts;

typedef struct
{
  MrTemplates *t;
  const char *integer; /* {1} as a literal of 64 bits */
  /* @call is age(), or the difference of two times. */
  gboolean (*take_difference_apart) (MrTemplates *t, const MrExpr *call, const char *later,
                                     const char *earlier, MrIntervalParts *out);
} MrIntervalSpeller;

/* Returns: whether the argument at @index of @call could be taken apart. */
gboolean mr_interval_take_apart (const MrIntervalSpeller *self, const MrExpr *call, guint index,
                                 MrIntervalParts *out);

static inline const char *
mr_interval_get_part (const MrIntervalParts *parts, int part)
{
  return parts->of[part] != NULL ? parts->of[part] : "0";
}
