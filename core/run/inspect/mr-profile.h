/* What the columns of a datastore hold, from one pass over all of its rows, in bounded memory. */
#pragma once

#include "run/mr-run.h"

#define MR_PROFILE_BINS 10

/* One bar of a histogram. */
typedef struct
{
  MrValue *low, *high; /* the least and greatest value in it; both NULL if it is empty */
  gint64 count;
} MrBin;

typedef struct
{
  char *name;
  MrType type;
  gint64 nulls;
  gint64 distinct;    /* exact, NULL aside */
  MrValue *min, *max; /* both NULL if there is no value */
  /* Numbers, dates and times with more distinct values than bins are ranged: each bin is an equal
   * part of the span of the finite values. Otherwise each is one of the most frequent values, which
   * come in falling order of count, or in their own order if they are all there. */
  gboolean ranged;
  MrBin bins[MR_PROFILE_BINS];
  guint n_bins;
} MrColumnProfile;

typedef struct
{
  gint64 rows;
  guint n_columns;
  MrColumnProfile *columns;
} MrProfile;

/* Blocks. @context may be NULL. */
MrProfile *mr_profile_new (const MrProject *project, const MrDatastore *datastore,
                           const char *context, GCancellable *cancellable, GError **error);
void mr_profile_free (MrProfile *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrProfile, mr_profile_free)

/* Returns: (transfer full): "3 to 17", the one value, or "" for NULLs; shortened for people. */
char *mr_profile_describe_range (const MrValue *low, const MrValue *high);
