/* One statement, from page to page. */
#include "drivers/trino/mr-trino-protocol.h"

static gint64
get_number (const MrTrinoPage *page, const char *member, gint64 otherwise)
{
  const char *text = mr_trino_page_get (page, member);

  return text != NULL ? g_ascii_strtoll (text, NULL, 10) : otherwise;
}

static gboolean
fetch (MrTrinoQuery *self, const char *sql, GError **error)
{
  const MrLocation *location = self->session->location;
  g_autoptr (GString) body =
      mr_trino_link_ask (self->link, self->next, sql, self->session->cancellable, error);
  gint64 n_splits;

  if (body == NULL)
    return FALSE;
  g_clear_pointer (&self->page, mr_trino_page_free);
  if ((self->page = mr_trino_page_parse (body)) == NULL)
    return mr_fail (error, MR_ERROR_DAMAGED,
                    _ ("What “%s” answers is not Trino’s protocol. Check that the URL names the "
                       "coordinator."),
                    location->connection);
  g_free (self->next);
  self->next = g_strdup (mr_trino_page_get (self->page, "nextUri"));
  if (mr_trino_page_get (self->page, "error.errorName") != NULL
      || mr_trino_page_get (self->page, "error.message") != NULL
      || (self->next == NULL
          && g_str_equal (mr_trino_page_get (self->page, "stats.state"), "FAILED")))
    return mr_trino_fail_query (location, self->page, error);

  /* Splits are found as the query runs, so their share means little until all are. */
  n_splits = get_number (self->page, "stats.totalSplits", 0);
  if (n_splits > 0 && g_strcmp0 (mr_trino_page_get (self->page, "stats.scheduled"), "true") == 0)
    self->fraction =
        MIN ((double) get_number (self->page, "stats.completedSplits", 0) / (double) n_splits, 1);
  self->processed = get_number (self->page, "stats.processedRows", self->processed);
  self->changed = get_number (self->page, "updateCount", self->changed);
  return TRUE;
}

MrTrinoQuery *
mr_trino_query_start (MrSession *session, MrTrinoLink *link, const char *sql, GError **error)
{
  g_autoptr (MrTrinoQuery) self = g_new0 (MrTrinoQuery, 1);

  *self = (MrTrinoQuery){ session, link, .fraction = -1 };
  return fetch (self, sql, error) ? g_steal_pointer (&self) : NULL;
}

gboolean
mr_trino_query_advance (MrTrinoQuery *self, GError **error)
{
  return fetch (self, NULL, error);
}

void
mr_trino_query_free (MrTrinoQuery *self)
{
  if (self->next != NULL)
    mr_trino_link_cancel (self->link, self->next);
  g_clear_pointer (&self->page, mr_trino_page_free);
  g_free (self->next);
  g_free (self);
}
