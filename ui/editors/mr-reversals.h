/* What the ways of reading datastores in have in common. */
#pragma once

#include "common/mr-document.h"
#include "common/mr-worker.h"
#include "run/inspect/mr-reverse.h"

/* A worker's question to one connection. */
typedef struct
{
  MrProject *project;
  char *connection;
  char *context;
  GPtrArray *chosen; /* (nullable): MrDatastore */
} MrInquiry;

MrInquiry *mr_inquiry_new (const MrProject *project, const char *connection, const char *context,
                           GPtrArray *chosen);
void mr_inquiry_free (gpointer data);
/* For MrWork: mr_reverse_browse(), and mr_reverse_describe() of the chosen. */
gpointer mr_inquiry_browse (gpointer data, GCancellable *cancellable, GError **error);
gpointer mr_inquiry_describe (gpointer data, GCancellable *cancellable, GError **error);

/* Merges @reversal into @edit, and appends its failures, warnings and changes to @news. */
gboolean mr_reversal_merge (const MrReversal *reversal, MrEdit *edit, GString *news,
                            GError **error);
/* A toast that says how many datastores were read in… */
void mr_reversal_announce (MrDocument *document, guint count);
/* …and a dialog for their @news. */
void mr_reversal_show_news (GtkWidget *parent, const char *heading, const char *news);
