#include "run/capture/mr-arbiter.h"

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

/* Each change is judged by itself, as the other direction may have turned one of that side's down
 * for it. */
struct _MrArbiter
{
  MrLogSink sink;
  MrNetSink *output;
  Table *tables;
  guint n_tables;
  MrDisputes *disputes;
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
judge (MrArbiter *self, guint index, const MrValue *before, const MrValue *after, GError **error)
{
  Table *table = &self->tables[index];
  const MrValue *identity = after != NULL ? after : before;
  guint64 row = mr_disputes_identify (self->disputes, index, identity, table->feed->n_identity);
  gboolean is_echo = self->sink.is_echo;
  const MrValue *held;
  MrNetFinding finding;

  if (are_same (table, before, after) || (is_echo && !mr_disputes_has (self->disputes, row)))
    return TRUE;
  if ((finding = mr_net_sink_find (self->output, index, identity, error)) == MR_NET_FAILED)
    return FALSE;
  held = finding == MR_NET_PRESENT ? self->output->held : NULL;
  if (are_same (table, held, after))
    {
      if (is_echo)
        mr_disputes_settle (self->disputes, row);
      else
        mr_disputes_open (self->disputes, row, FALSE);
      return TRUE;
    }
  if (!are_same (table, held, before))
    {
      gboolean prevails =
          table->rule == RULE_NEWEST ? is_newer (table, after, held) : table->rule == RULE_WINS;

      if (!is_echo)
        {
          note_conflict (table, identity, prevails);
          mr_disputes_open (self->disputes, row, TRUE);
        }
      if (!prevails)
        return TRUE;
    }
  if (after == NULL)
    return mr_net_remove (self->output->net, index, identity, error);
  return (held != NULL ? mr_net_add : mr_net_insert) (self->output->net, index, after, error);
}

static gboolean
take_change (MrLogSink *sink, guint index, const MrValue *old_row, const MrValue *new_row,
             GError **error)
{
  MrArbiter *self = (MrArbiter *) sink;

  if (old_row == NULL || new_row == NULL
      || mr_rows_equal (old_row, new_row, self->tables[index].feed->n_identity))
    return judge (self, index, old_row, new_row, error);
  return judge (self, index, old_row, NULL, error) && judge (self, index, NULL, new_row, error);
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
mr_arbiter_new (const MrLoad *load, MrNetSink *output, MrDisputes *disputes)
{
  MrArbiter *self = g_new0 (MrArbiter, 1);
  guint n_tables = output->feeds->len;

  *self = (MrArbiter){
    { take_change, take_truncation }, output, g_new (Table, n_tables), n_tables, disputes
  };
  for (guint i = 0; i < n_tables; i++)
    self->tables[i] = describe_table (load, output->feeds->pdata[i]);
  return self;
}

void
mr_arbiter_free (MrArbiter *self)
{
  for (guint i = 0; i < self->n_tables; i++)
    g_free (self->tables[i].example);
  g_free (self->tables);
  g_free (self);
}

MrLogSink *
mr_arbiter_get_sink (MrArbiter *self)
{
  return &self->sink;
}

void
mr_arbiter_tell (const MrArbiter *self)
{
  for (guint i = 0; i < self->n_tables; i++)
    {
      const Table *table = &self->tables[i];

      if (table->n_conflicts > 0)
        mr_sessions_notice (self->output->sessions,
                            _ ("%s: rows changed on both sides, such as %s. Taken from the source: "
                               "%lld. Left as the target has them: %lld."),
                            table->mapping, table->example,
                            (long long) (table->n_conflicts - table->n_overruled),
                            (long long) table->n_overruled);
    }
}
