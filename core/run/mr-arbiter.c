#include "run/mr-arbiter.h"

#include "base/mr-names.h"
#include "base/mr-row-record.h"

typedef enum
{
  RULE_WINS,
  RULE_YIELDS,
  RULE_NEWEST,
} Rule;

typedef struct
{
  const MrFeed *feed;
  const char *mapping;
  guint width;
  Rule rule;
  int stamp;
  gint64 n_conflicts, n_overruled;
  char *example; /* (nullable): the identity of the first row in conflict */
} Table;

/* Changes to a row that follow on from each other are judged as one, so that a row that is changed
 * and changed back does not undo the other side's change. Such a *span* is the row before them,
 * whether it existed, the row after them, and whether that exists. Both start with the identity. */
struct _MrArbiter
{
  MrLogSink sink;
  MrNetSink *output;
  Table *tables;
  guint n_tables;
  MrNet *spans;
  MrValue *earlier, *later; /* room for a span each */
};

int
mr_arbiter_find_stamp (const MrProject *project, const MrFeed *feed, const MrTarget *target)
{
  const MrObject *into =
      mr_project_get (project, MR_OBJECT_DATASTORE, target->datastore->object.name);
  const char *name = mr_object_get (feed->datastore, "stamp");

  if (name == NULL && into != NULL)
    name = mr_object_get (into, "stamp");
  return name != NULL ? mr_name_find (feed->columns, mr_column_get_name, name) : -1;
}

static guint
span_width (const Table *table)
{
  return 2 * (table->width + 1);
}

/* Returns: (nullable): the row before (@end 0) or after (1) a span. */
static const MrValue *
row_of (const Table *table, const MrValue *span, guint end)
{
  const MrValue *row = span + (gsize) end * (table->width + 1);

  return row[table->width].integer != 0 ? row : NULL;
}

static void
set_row (const Table *table, MrValue *span, guint end, const MrValue *identity, const MrValue *row)
{
  MrValue *into = span + (gsize) end * (table->width + 1);

  memset (into, 0, table->width * sizeof *into);
  memcpy (into, row != NULL ? row : identity,
          (row != NULL ? table->width : table->feed->n_identity) * sizeof *into);
  into[table->width] = mr_value_integer (row != NULL);
}

static gboolean
are_same (const Table *table, const MrValue *a, const MrValue *b)
{
  return a == NULL || b == NULL ? a == b : mr_rows_equal (a, b, table->width);
}

static int
compare (const MrValue *a, const MrValue *b)
{
  if (a->kind == b->kind)
    return mr_value_compare (a, b);
  return a->kind > b->kind ? 1 : -1;
}

/* Both sides must come to the same answer, so other columns break a tie. */
static gboolean
is_newer (const Table *table, const MrValue *row, const MrValue *held)
{
  int order;

  if (row == NULL || held == NULL)
    return held == NULL;
  order = compare (&row[table->stamp], &held[table->stamp]);
  for (guint i = 0; order == 0 && i < table->width; i++)
    order = compare (&row[i], &held[i]);
  return order > 0;
}

static void
note_conflict (Table *table, const MrValue *identity, gboolean prevails)
{
  GString *text;

  table->n_overruled += !prevails;
  if (table->n_conflicts++ > 0)
    return;
  text = g_string_new (NULL);
  for (guint i = 0; i < table->feed->n_identity; i++)
    {
      g_autofree char *value = mr_value_describe (&identity[i]);

      g_string_append_printf (text, "%s%s = %s", i > 0 ? ", " : "",
                              mr_column_get_name (table->feed->columns->pdata[i]), value);
    }
  table->example = g_string_free (text, FALSE);
}

static gboolean
judge (MrArbiter *self, guint index, const MrValue *span, GError **error)
{
  Table *table = &self->tables[index];
  const MrValue *before = row_of (table, span, 0), *after = row_of (table, span, 1);
  const MrValue *held;
  MrNetFinding finding;

  if (are_same (table, before, after))
    return TRUE;
  if ((finding = mr_net_sink_find (self->output, index, span, error)) == MR_NET_FAILED)
    return FALSE;
  held = finding == MR_NET_PRESENT ? self->output->held : NULL;
  if (are_same (table, held, after))
    return TRUE;
  if (!are_same (table, held, before))
    {
      gboolean prevails =
          table->rule == RULE_NEWEST ? is_newer (table, after, held) : table->rule == RULE_WINS;

      note_conflict (table, span, prevails);
      if (!prevails)
        return TRUE;
    }
  if (after == NULL)
    return mr_net_remove (self->output->net, index, span, error);
  return (held != NULL ? mr_net_add : mr_net_insert) (self->output->net, index, after, error);
}

/* A change that does not follow on from the last was made to a row from the other side. */
static gboolean
extend (MrArbiter *self, guint index, const MrValue *old_row, const MrValue *new_row,
        GError **error)
{
  const Table *table = &self->tables[index];
  const MrValue *identity = new_row != NULL ? new_row : old_row;
  MrNetFinding finding = mr_net_find (self->spans, index, identity, self->earlier, error);

  if (finding == MR_NET_FAILED)
    return FALSE;
  if (finding == MR_NET_PRESENT && are_same (table, row_of (table, self->earlier, 1), old_row))
    old_row = row_of (table, self->earlier, 0);
  else if (finding == MR_NET_PRESENT && !judge (self, index, self->earlier, error))
    return FALSE;
  set_row (table, self->later, 0, identity, old_row);
  set_row (table, self->later, 1, identity, new_row);
  return mr_net_add (self->spans, index, self->later, error);
}

static gboolean
take_change (MrLogSink *sink, guint index, const MrValue *old_row, const MrValue *new_row,
             GError **error)
{
  MrArbiter *self = (MrArbiter *) sink;

  if (old_row == NULL || new_row == NULL
      || mr_rows_equal (old_row, new_row, self->tables[index].feed->n_identity))
    return extend (self, index, old_row, new_row, error);
  return extend (self, index, old_row, NULL, error) && extend (self, index, NULL, new_row, error);
}

/* The log does not say which rows went, and the other side may have added some meanwhile. */
static gboolean
take_truncation (MrLogSink *sink, guint index, GError **error)
{
  return mr_fail (error, MR_ERROR_GAP, _ ("“%s” was truncated"),
                  ((MrArbiter *) sink)->tables[index].feed->datastore->object.name);
}

static Table
describe_table (const MrLoad *load, const MrFeed *feed)
{
  MrTarget *const *target = (MrTarget *const *) load->plan->targets->pdata;
  const char *rule;

  while ((*target)->table != feed->mirror)
    target++;
  rule = mr_object_get ((*target)->mapping, "two-way");
  return (Table){ feed, (*target)->mapping->object.name, feed->columns->len,
                  g_str_equal (rule, "wins")     ? RULE_WINS
                  : g_str_equal (rule, "yields") ? RULE_YIELDS
                                                 : RULE_NEWEST,
                  mr_arbiter_find_stamp (load->project, feed, *target) };
}

MrArbiter *
mr_arbiter_new (const MrLoad *load, MrNetSink *output)
{
  MrArbiter *self = g_new0 (MrArbiter, 1);
  guint n_tables = output->feeds->len, width = 0;
  g_autofree MrNetShape *shapes = g_new (MrNetShape, n_tables);

  *self =
      (MrArbiter){ { take_change, take_truncation }, output, g_new (Table, n_tables), n_tables };
  for (guint i = 0; i < n_tables; i++)
    {
      self->tables[i] = describe_table (load, output->feeds->pdata[i]);
      shapes[i] = (MrNetShape){ span_width (&self->tables[i]), self->tables[i].feed->n_identity };
      width = MAX (width, shapes[i].width);
    }
  self->spans = mr_net_new (shapes, n_tables, MR_NET_BUDGET / 3,
                            mr_sessions_get_cancellable (load->sessions));
  self->earlier = g_new (MrValue, width);
  self->later = g_new (MrValue, width);
  return self;
}

void
mr_arbiter_free (MrArbiter *self)
{
  for (guint i = 0; i < self->n_tables; i++)
    g_free (self->tables[i].example);
  g_free (self->tables);
  mr_net_free (self->spans);
  g_free (self->earlier);
  g_free (self->later);
  g_free (self);
}

MrLogSink *
mr_arbiter_get_sink (MrArbiter *self)
{
  return &self->sink;
}

static gboolean
judge_all (MrArbiter *self, guint index, GError **error)
{
  g_autoptr (MrReader) spans = mr_net_read (self->spans, index, MR_NET_ROWS, error);
  g_autoptr (MrBatch) batch = mr_batch_new (span_width (&self->tables[index]) + 1);

  while (spans != NULL && spans->read (spans, batch, error))
    {
      if (batch->n_rows == 0)
        return TRUE;
      for (guint i = 0; i < batch->n_rows; i++)
        if (!judge (self, index, mr_batch_get_row (batch, i), error))
          return FALSE;
    }
  return FALSE;
}

gboolean
mr_arbiter_finish (MrArbiter *self, GError **error)
{
  for (guint i = 0; i < self->n_tables; i++)
    {
      const Table *table = &self->tables[i];

      if (mr_net_may_have (self->spans, i, MR_NET_ROWS) && !judge_all (self, i, error))
        return FALSE;
      if (table->n_conflicts > 0)
        mr_sessions_notice (self->output->sessions,
                            _ ("%s: rows changed on both sides, such as %s. Taken from the source: "
                               "%lld. Left as the target has them: %lld."),
                            table->mapping, table->example,
                            (long long) (table->n_conflicts - table->n_overruled),
                            (long long) table->n_overruled);
    }
  return TRUE;
}
