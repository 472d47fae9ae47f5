#include "model/mr-proposal.h"

#include "base/mr-names.h"
#include "sql/mr-parse.h"

static const MrScopeColumn *
column_at (const MrNode *node, guint index)
{
  return &g_array_index (node->columns, MrScopeColumn, index);
}

static char *
format_column (const MrNode *node, guint index)
{
  return mr_format_column (column_at (node, index)->qualifier, column_at (node, index)->name);
}

/* Returns: (transfer full): squeezed name -> an array of the indexes of the columns with it. */
static GHashTable *
index_columns (const MrNode *node)
{
  GHashTable *index =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_array_unref);

  for (guint i = 0; i < node->columns->len; i++)
    {
      g_autofree char *name = mr_name_squeeze (column_at (node, i)->name);

      if (column_at (node, i)->shadowed)
        continue;
      if (!g_hash_table_contains (index, name))
        g_hash_table_insert (index, g_strdup (name), g_array_new (FALSE, FALSE, sizeof (guint)));
      g_array_append_val (g_hash_table_lookup (index, name), i);
    }
  return index;
}

static int
find_namesake (const MrNode *node, GHashTable *index, const char *name)
{
  g_autofree char *squeezed = mr_name_squeeze (name);
  const GArray *candidates = g_hash_table_lookup (index, squeezed);
  int best = -1;
  int best_score = -1;

  for (guint i = 0; candidates != NULL && i < candidates->len; i++)
    {
      const char *candidate = column_at (node, g_array_index (candidates, guint, i))->name;
      int score = g_str_equal (candidate, name) + mr_name_equal (candidate, name);

      if (score > best_score)
        best = g_array_index (candidates, int, i);
      best_score = MAX (best_score, score);
    }
  return best;
}

/* Returns: the column of a source that @column copies, or one without a node. */
static MrNodeColumn
trace (const MrNode *node, guint column)
{
  MrNodeColumn at = { node, column };

  while (at.node->component->kind != MR_COMPONENT_SOURCE)
    {
      const MrExpr *expr = mr_node_get_column_expr (at.node, at.column);
      int slot = expr != NULL && expr->kind == MR_EXPR_COLUMN
                     ? expr->slot
                     : g_array_index (at.node->passes, int, at.column);

      if (slot < 0)
        return (MrNodeColumn){ NULL, 0 };
      at = mr_node_locate_slot (at.node, (guint) slot, NULL);
    }
  return at;
}

/* One side of a join. */
typedef struct
{
  const MrNode *node;
  GArray *origins;    /* MrNodeColumn by column, from trace() */
  GPtrArray *sources; /* MrNode: those among the origins */
  GHashTable *index;
  gboolean is_left;
} Side;

static void
init_side (Side *side, const MrNode *node, gboolean is_left)
{
  *side = (Side){ node, g_array_new (FALSE, FALSE, sizeof (MrNodeColumn)), g_ptr_array_new (),
                  index_columns (node), is_left };
  for (guint i = 0; i < node->columns->len; i++)
    {
      MrNodeColumn origin = trace (node, i);

      g_array_append_val (side->origins, origin);
      if (origin.node != NULL && !g_ptr_array_find (side->sources, origin.node, NULL))
        g_ptr_array_add (side->sources, (gpointer) origin.node);
    }
}

static void
clear_side (Side *side)
{
  g_array_unref (side->origins);
  g_ptr_array_unref (side->sources);
  g_hash_table_unref (side->index);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Side, clear_side)

static int
find_copy (const Side *side, const MrNode *source, const char *name)
{
  for (guint i = 0; i < side->origins->len; i++)
    {
      MrNodeColumn origin = g_array_index (side->origins, MrNodeColumn, i);

      if (origin.node == source && mr_name_equal (column_at (source, origin.column)->name, name))
        return (int) i;
    }
  return -1;
}

/* Returns: whether both columns exist and can be compared. */
static gboolean
append_equality (GString *out, const Side *a, int a_column, const Side *b, int b_column)
{
  g_autofree char *first = NULL;
  g_autofree char *second = NULL;
  MrType type;

  if (a_column < 0 || b_column < 0
      || !mr_type_unify (column_at (a->node, (guint) a_column)->type,
                         column_at (b->node, (guint) b_column)->type, &type))
    return FALSE;

  first = format_column (a->node, (guint) a_column);
  second = format_column (b->node, (guint) b_column);
  g_string_append_printf (out, "%s%s = %s", out->len > 0 ? " AND " : "",
                          a->is_left ? first : second, a->is_left ? second : first);
  return !g_str_equal (first, second);
}

static char *
follow_reference (const Side *child, const MrNode *source, const MrReference *reference,
                  const Side *parent)
{
  for (guint i = 0; i < parent->sources->len; i++)
    {
      const MrNode *referenced = parent->sources->pdata[i];
      g_autoptr (GString) out = g_string_new (NULL);
      gboolean matched =
          mr_name_equal (referenced->datastore->object.name, reference->datastore)
          && g_strv_length (reference->columns) == g_strv_length (reference->referenced);

      for (guint j = 0; matched && reference->columns[j] != NULL; j++)
        matched =
            append_equality (out, child, find_copy (child, source, reference->columns[j]), parent,
                             find_copy (parent, referenced, reference->referenced[j]));
      if (matched && out->len > 0)
        return g_strdup (out->str);
    }
  return NULL;
}

static char *
propose_by_reference (const Side *child, const Side *parent)
{
  char *condition = NULL;

  for (guint i = 0; i < child->sources->len && condition == NULL; i++)
    {
      const MrNode *source = child->sources->pdata[i];

      for (guint j = 0; j < source->datastore->references->len && condition == NULL; j++)
        condition =
            follow_reference (child, source, source->datastore->references->pdata[j], parent);
    }
  return condition;
}

/* For the id of raw_customers: raw_customers_id, raw_customer_id, customers_id or customer_id. */
static int
find_prefixed (const Side *side, const char *table, const char *column)
{
  g_autofree char *plural = g_strconcat (table, column, NULL);
  g_autofree char *singular = g_strdup_printf (
      "%.*s%s", (int) strlen (table) - g_str_has_suffix (table, "s"), table, column);
  int found = find_namesake (side->node, side->index, plural);
  const char *rest = strchr (table, '_');

  if (found < 0)
    found = find_namesake (side->node, side->index, singular);
  if (found >= 0 || rest == NULL || rest[1] == '\0' || strchr (rest + 1, '_') != NULL)
    return found;
  return find_prefixed (side, rest + 1, column);
}

/* Two tables that each call their own key "id" are not thereby related. */
static int
find_counterpart (const Side *child, const Side *parent, guint column)
{
  const char *name = column_at (parent->node, column)->name;
  const MrNode *source = g_array_index (parent->origins, MrNodeColumn, column).node;
  int found = source != NULL
                  ? find_prefixed (child, mr_datastore_get_short_name (source->datastore), name)
                  : -1;

  return found >= 0 || mr_name_equal (name, "id") ? found
                                                  : find_namesake (child->node, child->index, name);
}

static char *
propose_by_key (const Side *child, const Side *parent)
{
  const GArray *key = parent->node->key;
  g_autoptr (GString) out = g_string_new (NULL);

  for (guint i = 0; key != NULL && i < key->len; i++)
    if (!append_equality (out, child,
                          find_counterpart (child, parent, g_array_index (key, guint, i)), parent,
                          g_array_index (key, int, i)))
      return NULL;
  return out->len > 0 ? g_strdup (out->str) : NULL;
}

/* Returns: its column "id", or else one that is named after its table, as customer_id is. */
static int
find_id (const Side *side)
{
  int id = find_namesake (side->node, side->index, "id");

  for (guint i = 0; id < 0 && i < side->sources->len; i++)
    id = find_prefixed (
        side, mr_datastore_get_short_name (((MrNode *) side->sources->pdata[i])->datastore), "id");
  return id;
}

/* A file declares no key, and that of a table with history numbers its versions. But another table
 * that names its id shows that to be one. */
static char *
propose_by_id (const Side *child, const Side *parent)
{
  g_autoptr (GString) out = g_string_new (NULL);
  int id = find_id (parent);

  return id >= 0
                 && append_equality (out, child, find_counterpart (child, parent, (guint) id),
                                     parent, id)
             ? g_strdup (out->str)
             : NULL;
}

char *
mr_propose_join (const MrNode *left, const MrNode *right)
{
  static char *(*const ways[]) (const Side *, const Side *) = { propose_by_reference,
                                                                propose_by_key, propose_by_id };
  g_auto (Side) first = { 0 };
  g_auto (Side) second = { 0 };
  char *condition = NULL;

  init_side (&first, left, TRUE);
  init_side (&second, right, FALSE);
  for (gsize i = 0; i < G_N_ELEMENTS (ways) && condition == NULL; i++)
    {
      condition = ways[i](&first, &second);
      if (condition == NULL)
        condition = ways[i](&second, &first);
    }
  return condition;
}

const MrConnection *
mr_propose_target_connection (const MrProject *project)
{
  const GPtrArray *connections = mr_project_list (project, MR_OBJECT_CONNECTION);
  const GPtrArray *datastores = mr_project_list (project, MR_OBJECT_DATASTORE);
  g_autofree gint64 *scores = g_new0 (gint64, connections->len + 1);
  guint best = 0;

  for (guint i = 0; i < datastores->len; i++)
    {
      const MrDatastore *datastore = datastores->pdata[i];
      g_autofree char *name = mr_datastore_dup_connection (datastore);
      int index = mr_name_find (connections, mr_object_get_name, name);

      if (index >= 0)
        scores[index] += mr_properties_get_boolean (datastore->object.properties, "generated")
                             ? (gint64) datastores->len
                             : -1;
    }
  for (guint i = 1; i < connections->len; i++)
    if (scores[i] > scores[best])
      best = i;
  return connections->len > 0 ? connections->pdata[best] : NULL;
}
