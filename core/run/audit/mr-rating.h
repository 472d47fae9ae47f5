/* The quality of one target at one moment. */
#pragma once

#include <glib.h>

typedef struct
{
  gint64 time;           /* microseconds since 1970 */
  gint64 run;            /* that it was rated after, or 0 */
  gint64 rows, rejected; /* that it holds; that wait among its rejects */
  gint64 cells, present; /* in its mapped columns; those that are not NULL */
  gint64 uncounted;      /* rows written since @rows, @cells and @present were counted */
  gint64 age;            /* of its data, in microseconds; negative if it is unknown */
  gint64 goal;           /* for that, or 0 */
} MrRating;

/* Shares from 0 to 1, or negative where there is nothing to go by. */
typedef struct
{
  double integrity, completeness, efficiency;
  double overall; /* the mean of those that there are */
} MrScores;

MrScores mr_rating_get_scores (const MrRating *self);

#define MR_TREND_RATINGS 10
/* The first of @ratings, which are newest first, less the mean of that many after it. Returns:
 * whether there is anything to compare. */
gboolean mr_ratings_get_trend (const MrRating *ratings, guint n_ratings, double *out_trend);
/* Rounds towards 0, so that only a flawless target has 1000. */
gint64 mr_share_to_thousandths (double share);
