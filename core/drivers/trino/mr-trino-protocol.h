/* Trino's client protocol: a statement is posted, and its result is fetched page by page. */
#pragma once

#include "drivers/mr-driver.h"

#define MR_TRINO_MAX_PAGE_MB 64

/* mr-trino-settings.c */

/* A URL, taken apart. */
typedef struct
{
  char *host;
  int port;
  char *user, *catalog, *schema;
  gboolean tls;
  gboolean has_token;     /* the password is one */
  char *authorities;      /* (nullable): a PEM file */
  gint64 patience;        /* microseconds for which a request is tried again */
  char *staging;          /* (nullable): a folder, as this machine sees it… */
  char *staging_uri;      /* …and as the cluster does */
  char *staging_catalog;  /* of the Hive connector */
  GHashTable *properties; /* of the session: a name -> its value */
} MrTrinoSettings;

MrTrinoSettings *mr_trino_settings_new (const MrLocation *location, GError **error);
void mr_trino_settings_free (MrTrinoSettings *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrTrinoSettings, mr_trino_settings_free)

/* mr-trino-http.c */

/* Requests to one coordinator, and the state of the session, which the client keeps. */
typedef struct _MrTrinoLink MrTrinoLink;

/* Borrows its arguments, and does not connect yet. */
MrTrinoLink *mr_trino_link_new (const MrLocation *location, const MrTrinoSettings *settings,
                                GError **error);
void mr_trino_link_free (MrTrinoLink *self);
/* Posts @sql, or if that is NULL gets @uri, with the retries that the protocol asks for.
 * Returns: (transfer full): the body of the answer. */
GString *mr_trino_link_ask (MrTrinoLink *self, const char *uri, const char *sql,
                            GCancellable *cancellable, GError **error);
/* Tries briefly to end the query whose next page is at @uri. */
void mr_trino_link_cancel (MrTrinoLink *self, const char *uri);

/* mr-trino-page.c */

typedef struct
{
  GHashTable *members; /* "nextUri", "error.message"… -> text, for two levels */
  GPtrArray *types;    /* of the columns; empty until those are known */
  GArray *cells;       /* MrValue, row after row: NULL, or text. An array or object is its JSON. */
  GStringChunk *texts;
} MrTrinoPage;

/* Returns: (nullable): NULL if @body is no result of a query. */
MrTrinoPage *mr_trino_page_parse (const GString *body);
void mr_trino_page_free (MrTrinoPage *self);

static inline const char *
mr_trino_page_get (const MrTrinoPage *self, const char *member)
{
  return g_hash_table_lookup (self->members, member);
}

/* mr-trino-error.c */

/* Sets @error from that of @page. Returns: FALSE. */
gboolean mr_trino_fail_query (const MrLocation *location, const MrTrinoPage *page, GError **error);
/* The same for an answer with another @status than 200. @later: the query had begun. */
gboolean mr_trino_fail_status (const MrLocation *location, guint status, const GString *body,
                               gboolean later, GError **error);

/* mr-trino-query.c */

typedef struct
{
  MrSession *session;
  MrTrinoLink *link;
  MrTrinoPage *page; /* the latest */
  char *next;        /* (nullable): the URI of the one after it, while the query runs */
  double fraction;   /* of its work that is done, or negative */
  gint64 processed;  /* the rows that the cluster has read for it */
  gint64 changed;    /* those that it wrote */
} MrTrinoQuery;

/* Posts @sql, which is one statement without parameters, and has its first page. */
MrTrinoQuery *mr_trino_query_start (MrSession *session, MrTrinoLink *link, const char *sql,
                                    GError **error);
/* Fetches the next page, which there must be. */
gboolean mr_trino_query_advance (MrTrinoQuery *self, GError **error);
/* Cancels the query if it still runs. */
void mr_trino_query_free (MrTrinoQuery *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrTrinoQuery, mr_trino_query_free)
