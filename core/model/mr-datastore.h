/* A table, view or file, with its columns and keys. */
#pragma once

#include "base/mr-type.h"
#include "model/mr-object.h"

typedef struct
{
  char *name;
  MrType type;
  gboolean required; /* never NULL */
  gboolean declared; /* the user chose the type, so neither `reverse` nor a mapping changes it */
  gboolean required_declared; /* the same for @required */
  /* (nullable): the type as the database declares it. One that starts with its technology and a
   * colon goes along with unchanged values into targets of that technology. */
  char *native;
  char *format;      /* (nullable): how a file spells the values, such as DD/MM/YYYY */
  char *path;        /* (nullable): where in an XML or JSON record the value is */
  char *description; /* (nullable) */
} MrColumn;

/* A foreign key, from which joins are proposed. */
typedef struct
{
  GStrv columns;
  char *datastore; /* full name */
  GStrv referenced;
  gboolean acts; /* a parent's delete takes or changes its rows. Only a catalog tells that. */
} MrReference;

/* What each row must satisfy. mr-rules.h gives it its meaning. */
typedef struct
{
  char *name;
  char *condition; /* as its author typed it */
} MrRule;

/* Named CONNECTION.NAME: the connection is all before the first dot. Properties:
 *   resource      TABLE or SCHEMA.TABLE, or the file's name or glob; unset: NAME
 *   key           the key's columns
 *   key-declared  the user chose the key, so neither `reverse` nor a mapping changes it
 *   generated     a mapping made this datastore, and its columns and key follow that mapping
 *   view          it cannot be written
 *   stamp         the column that tells when a row last changed
 *   trust         nothing, stamp or append-only: what query capture may count on
 *   flag          the column that marks changed rows; flag-clear is its value in the others
 * and for files: separator, quote, header, skip, encoding, decimal, null, date-order. Those hold
 * only what the user chose. For XML and JSON: path, schema, pick, recursion. */
typedef struct
{
  MrObject object;
  GPtrArray *columns;    /* MrColumn */
  GPtrArray *references; /* MrReference */
  GPtrArray *rules;      /* MrRule */
  /* It is the table that a plan writes, so its columns without a native type are as Millrace makes
   * them. Nothing is known of such a column in a source. This is neither stored nor copied. */
  gboolean is_shaped;
} MrDatastore;

G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrDatastore, mr_object_unref)

MrColumn *mr_column_new (const char *name, MrType type);
MrColumn *mr_column_copy (const MrColumn *self);
void mr_column_free (MrColumn *self);
/* An MrNameFunc. */
const char *mr_column_get_name (gconstpointer self);
MrReference *mr_reference_new (const char *const *columns, const char *datastore,
                               const char *const *referenced);
MrReference *mr_reference_copy (const MrReference *self);
void mr_reference_free (MrReference *self);
MrRule *mr_rule_new (const char *name, const char *condition);
void mr_rule_free (MrRule *self);
/* An MrNameFunc. */
const char *mr_rule_get_name (gconstpointer self);

MrDatastore *mr_datastore_new (const char *connection, const char *name);
/* Returns: (transfer full) */
char *mr_datastore_dup_connection (const MrDatastore *self);
/* The name without its connection. */
const char *mr_datastore_get_short_name (const MrDatastore *self);
const char *mr_datastore_get_resource (const MrDatastore *self);
/* Returns: (transfer full): the key's column names; empty without a key. */
GStrv mr_datastore_dup_key (const MrDatastore *self);
/* Whether its key is that of @wanted, and takes NULL wherever that does. */
gboolean mr_datastore_has_key_of (const MrDatastore *self, const MrDatastore *wanted);
/* Returns: (nullable): matched as by mr_name_find(). */
MrColumn *mr_datastore_find_column (const MrDatastore *self, const char *name);
/* Returns: (transfer none): the new last column. */
MrColumn *mr_datastore_add_column (MrDatastore *self, const char *name, MrType type);
/* Whether rows that cannot be read from it, or do not fit it, are rejects rather than errors. */
gboolean mr_datastore_rejects_bad_rows (const MrDatastore *self);
