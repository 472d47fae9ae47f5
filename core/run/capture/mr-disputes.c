#include "run/capture/mr-disputes.h"

#include "base/mr-row-record.h"

/* Each cycle reads them all. */
#define MAX_DISPUTES 1000
/* In seconds. The sides may agree by chance while older changes are still on their way. */
#define SHORTEST 60
#define LONGEST (7 * 24 * 3600)

typedef struct
{
  guint64 row;
  gint64 opened;
} Dispute;

struct _MrDisputes
{
  GQueue queue;      /* Dispute, the oldest first */
  GHashTable *links; /* a row -> its GList there */
  MrRecordBuffer buffer;
  gint64 now;
  gboolean changed;
};

static void
add (MrDisputes *self, Dispute dispute)
{
  Dispute *own = g_memdup2 (&dispute, sizeof dispute);

  g_queue_push_tail (&self->queue, own);
  g_hash_table_insert (self->links, &own->row, self->queue.tail);
}

static void
drop (MrDisputes *self, GList *link)
{
  g_hash_table_remove (self->links, link->data);
  g_free (link->data);
  g_queue_delete_link (&self->queue, link);
  self->changed = TRUE;
}

MrDisputes *
mr_disputes_new (const char *text)
{
  MrDisputes *self = g_new0 (MrDisputes, 1);

  self->links = g_hash_table_new (g_int64_hash, g_int64_equal);
  self->now = g_get_real_time () / G_USEC_PER_SEC;
  for (char *at = (char *) text; at != NULL && *at == ' ';)
    {
      Dispute dispute = { g_ascii_strtoull (at + 1, &at, 16) };

      dispute.opened = g_ascii_strtoll (at, &at, 10);
      if (dispute.opened < self->now - LONGEST || mr_disputes_has (self, dispute.row))
        self->changed = TRUE;
      else
        add (self, dispute);
    }
  return self;
}

void
mr_disputes_free (MrDisputes *self)
{
  g_hash_table_unref (self->links);
  g_queue_clear_full (&self->queue, g_free);
  g_free (self->buffer.record);
  g_free (self);
}

char *
mr_disputes_to_string (const MrDisputes *self)
{
  GString *text;

  if (!self->changed)
    return NULL;
  text = g_string_new (NULL);
  for (const GList *l = self->queue.head; l != NULL; l = l->next)
    g_string_append_printf (text, " %" G_GINT64_MODIFIER "x %" G_GINT64_FORMAT,
                            ((Dispute *) l->data)->row, ((Dispute *) l->data)->opened);
  return g_string_free (text, FALSE);
}

guint64
mr_disputes_identify (MrDisputes *self, guint table, const MrValue *row, guint n_identity)
{
  return (guint64) mr_row_encode (&self->buffer, row, n_identity, n_identity, n_identity)->hash
         ^ (guint64) table << 48;
}

gboolean
mr_disputes_has (const MrDisputes *self, guint64 row)
{
  return g_hash_table_contains (self->links, &row);
}

void
mr_disputes_open (MrDisputes *self, guint64 row, gboolean urgent)
{
  GList *link = g_hash_table_lookup (self->links, &row);

  if (link == NULL && self->queue.length >= MAX_DISPUTES && !urgent)
    return;
  if (link != NULL || self->queue.length >= MAX_DISPUTES)
    drop (self, link != NULL ? link : self->queue.head);
  add (self, (Dispute){ row, self->now });
  self->changed = TRUE;
}

void
mr_disputes_settle (MrDisputes *self, guint64 row)
{
  GList *link = g_hash_table_lookup (self->links, &row);

  if (link != NULL && ((Dispute *) link->data)->opened < self->now - SHORTEST)
    drop (self, link);
}
