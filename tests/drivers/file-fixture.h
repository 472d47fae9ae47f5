/* A scratch folder behind the file driver, with its datastores and rows shown as text. */
#pragma once

#include "drivers/file/mr-file.h"
#include "mr-test-files.h"

typedef struct
{
  MrTestFolder *folder;
  MrSession *session;
  GPtrArray *warnings;
} Fixture;

/* With @contents, the folder holds them as t.csv. */
Fixture *fixture_new (const char *contents);
void fixture_free (Fixture *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Fixture, fixture_free)

/* files.t, with @properties (nullable) such as "skip=1 quote=none", and @columns (nullable) such as
 * "id integer;note text". */
MrDatastore *table_new (const char *properties, const char *columns);
/* As "id integer!;day date DD/MM/YYYY", where ! marks a required column. */
char *table_to_string (const MrDatastore *table);

MrDatastore *fixture_examine (Fixture *self, const char *properties, GError **error);
MrBatch *fixture_read (Fixture *self, const MrDatastore *table, GError **error);
/* As "1|a/2|~", where ~ is NULL. */
char *fixture_read_text (Fixture *self, const MrDatastore *table, GError **error);
/* Takes rows in the same form, and does not commit. */
gboolean fixture_write_text (Fixture *self, const MrDatastore *table, const char *rows,
                             GError **error);
gboolean fixture_write (Fixture *self, const MrDatastore *table, const MrBatch *batch,
                        GError **error);
