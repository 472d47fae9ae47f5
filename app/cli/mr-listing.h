/* A result on its way to standard output: rows under a header, as a table, CSV or JSON. */
#pragma once

#include "run/mr-run.h"

typedef enum
{
  MR_FORMAT_TABLE,
  MR_FORMAT_CSV,
  MR_FORMAT_JSON,
} MrFormat;

gboolean mr_format_parse (const char *text, MrFormat *out_format, GError **error);

typedef struct _MrListing MrListing;

/* @columns are names with a space between them. Scripts read them, so they are not translated. */
MrListing *mr_listing_new (MrFormat format, const char *columns);
/* A listing of users' data, in which a table spells NULL out. */
MrListing *mr_listing_new_for_rows (MrFormat format, const MrRows *rows);
void mr_listing_free (MrListing *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrListing, mr_listing_free)

/* Adds whole rows. In CSV and JSON, it cannot be mixed with those below. */
void mr_listing_add_batch (MrListing *self, const MrBatch *batch);
/* Each fills the next cell, row after row. A NULL @text is a NULL. */
void mr_listing_add_value (MrListing *self, const MrValue *value);
void mr_listing_add_text (MrListing *self, const char *text);
void mr_listing_take_text (MrListing *self, char *text);
void mr_listing_add_integer (MrListing *self, gint64 integer);
void mr_listing_add_boolean (MrListing *self, gboolean value);
/* Microseconds: with a unit in a table, and otherwise as a number of seconds. */
void mr_listing_add_duration (MrListing *self, gint64 duration);
/* Microseconds since 1970: in local time for people, and in UTC for scripts. */
void mr_listing_add_time (MrListing *self, gint64 moment);

#define MR_LISTING_COUNTS "read inserted updated deleted rejected duration"
/* Fills the cells of those columns. */
void mr_listing_add_counts (MrListing *self, const MrReport *report);

#define MR_LISTING_BALANCE "captured applied filtered rejected multiplied"
/* Fills the cells of those columns. */
void mr_listing_add_balance (MrListing *self, const MrReport *report);

/* Makes the listing describe one thing. @facts, a listing of one row that it takes, comes above the
 * table. In JSON it is the result, and has the rows as its member @name. CSV has only the rows. */
void mr_listing_set_facts (MrListing *self, MrListing *facts, const char *name);
/* Adds a column to a listing of facts, for the next cell to fill. */
MrListing *mr_listing_add_column (MrListing *self, const char *name);

/* Prints the rows so far, for a result that grows over time. */
void mr_listing_flush (MrListing *self);
/* Prints the rest. */
void mr_listing_print (MrListing *self);
