/* From the values of a document to types, and to values of a type. XML Schema and JSON each have
 * one way to spell a number or a date, so nothing here guesses at a country's. */
#pragma once

#include "base/mr-value.h"
#include "drivers/document/mr-document.h"
#include "model/mr-datastore.h"

/* How a column is spelled: its format. */
typedef enum
{
  MR_FORM_PLAIN,
  MR_FORM_EMPTY,    /* it has had no value yet, and is text for want of a type */
  MR_FORM_REPLACE,  /* tabs and line ends are spaces */
  MR_FORM_COLLAPSE, /* the same, but a run of spaces is one, and there is none at the ends */
  MR_FORM_HEX,      /* bytes; otherwise they are in base64 */
} MrForm;

/* Returns: (nullable) */
const char *mr_form_get_name (MrForm form);

typedef struct
{
  MrType type;
  MrForm form;
  gboolean guessed; /* the type came from samples, so 007 contradicts it */
  GTimeZone *zone;  /* (nullable) (unowned) */
} MrValueRule;

MrValueRule mr_value_rule_for (const MrDatastore *table, const MrColumn *column, GTimeZone *zone);
/* The value borrows @token, @scratch or @buffer. Returns: whether it fits. */
gboolean mr_value_rule_read (const MrValueRule *self, const MrToken *token, MrScratch *scratch,
                             GString *buffer, MrValue *out_value);

/* What the values at one path have shown. */
typedef struct
{
  guint kinds; /* 1 << MrKind */
  guint n_whole, scale;
  gboolean beyond_float; /* a double would change some number */
  gboolean not_digits;
  gboolean has_blank;
} MrValueTally;

/* @declared: the kind that a schema gives, or MR_KIND_NULL. */
void mr_value_tally_add (MrValueTally *self, const MrToken *token, MrKind declared);
void mr_value_tally_merge (MrValueTally *self, const MrValueTally *other);
/* The type that holds all the values. @declared is as above, and gives way only where it must. */
MrType mr_value_tally_get_type (const MrValueTally *self, MrType declared);
/* Returns: whether @column, which held the values of earlier documents, changed to hold these. */
gboolean mr_value_tally_widen (const MrValueTally *self, MrType declared, MrColumn *column);
