#include "drivers/document/mr-expectation.h"

#include "base/mr-names.h"

#define ROWS "#rows"
/* What the samples never lacked so many times in a row, they had often. */
#define OFTEN_GAP 10
#define MANY_ROWS 50

typedef enum
{
  ALWAYS,
  OFTEN,
  SELDOM,
} Frequency;

/* In how many rows a node must be missing: with a new name in its place, and without. */
static const gint64 enough_rows[][2] = {
  [ALWAYS] = { 1, 1 },
  [OFTEN] = { 2, MANY_ROWS },
  [SELDOM] = { MANY_ROWS, G_MAXINT64 },
};

typedef struct
{
  const MrShredNode *parent;
  const MrShredNode *node;
  const char *name;
  const MrColumn *column; /* NULL on the way to the rows */
  Frequency frequency;
  gboolean is_in_list; /* its parent is only a wrapper for the rows, which may well be empty */
} Watch;

static char *
dup_name (const char *local, gboolean is_attribute)
{
  return g_strconcat (is_attribute ? "@" : "", local, NULL);
}

/* Returns: (transfer full) (nullable): the steps from a row to its own value @column. */
static GArray *
parse_own (const MrColumn *column, MrDocumentFormat format)
{
  g_autofree char *fallback = NULL;

  return column->path == NULL || mr_column_is_generated (column) || mr_column_is_outer (column)
             ? NULL
             : mr_document_parse_column (column, format, &fallback, NULL);
}

static void
add_own_names (GHashTable *names, const MrDatastore *table, MrDocumentFormat format)
{
  for (guint i = 0; i < table->columns->len; i++)
    {
      g_autoptr (GArray) steps = parse_own (table->columns->pdata[i], format);

      for (guint s = 0; steps != NULL && s < steps->len; s++)
        g_hash_table_add (names, dup_name (g_array_index (steps, MrPathStep, s).local,
                                           g_array_index (steps, MrPathStep, s).is_attribute));
    }
}

typedef struct
{
  GPtrArray *expected, *beside;
  GHashTable *names, *visited;
} Record;

static void
record_way (Record *self, const char *path, const MrShape *shape, const MrShape *start)
{
  gint64 gap = 0;

  for (; shape != start && shape->parent != NULL; shape = shape->parent)
    {
      const GPtrArray *siblings = shape->parent->children;

      gap = shape->parent->is_merged ? G_MAXINT64 : MAX (gap, mr_shape_get_gap (shape));
      if (!g_hash_table_add (self->visited, shape->parent))
        continue;
      for (guint i = 0; i < siblings->len; i++)
        {
          const MrPathStep *step = &((MrShape *) siblings->pdata[i])->step;
          g_autofree char *name = dup_name (step->local, step->is_attribute);

          if (g_utf8_validate (name, -1, NULL) && g_hash_table_add (self->names, g_strdup (name)))
            g_ptr_array_add (self->beside, g_steal_pointer (&name));
        }
    }
  if (gap < OFTEN_GAP)
    g_ptr_array_add (self->expected, g_strconcat (path, gap > 0 ? "?" : "", NULL));
}

static void
set_names (MrDatastore *table, const char *property, const GPtrArray *names)
{
  g_autofree char *text =
      names->len > 0 ? mr_name_list_format ((const char *const *) names->pdata) : NULL;

  mr_properties_set (table->object.properties, property, text);
}

static GHashTable *
dup_name_set (const char *list)
{
  GHashTable *set = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autofree char **names = mr_name_list_parse (list != NULL ? list : "");

  for (char **name = names; *name != NULL; name++)
    g_hash_table_add (set, *name);
  return set;
}

static int
compare_names (gconstpointer a, gconstpointer b)
{
  return strcmp (*(char *const *) a, *(char *const *) b);
}

/* The names that @known had stay familiar. */
static void
keep_names (Record *self, const MrDatastore *known, MrDocumentFormat format)
{
  g_autoptr (GHashTable) before = dup_name_set (mr_object_get (known, "beside"));
  GHashTableIter iter;
  gpointer name;

  add_own_names (before, known, format);
  g_hash_table_iter_init (&iter, before);
  while (g_hash_table_iter_next (&iter, &name, NULL))
    if (g_utf8_validate (name, -1, NULL) && g_hash_table_add (self->names, g_strdup (name)))
      g_ptr_array_add (self->beside, g_strdup (name));
}

void
mr_expectation_record (MrDatastore *table, const MrDatastore *known, MrDocumentFormat format,
                       MrShape *row, MrShape *parent)
{
  g_autoptr (GPtrArray) expected = g_ptr_array_new_null_terminated (1, g_free, TRUE);
  g_autoptr (GPtrArray) beside = g_ptr_array_new_null_terminated (1, g_free, TRUE);
  g_autoptr (GHashTable) names = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) visited = g_hash_table_new (NULL, NULL);
  Record self = { expected, beside, names, visited };

  /* A schema says itself what may be missing, and allows no new name. */
  if (mr_object_get (table, "schema") == NULL)
    {
      add_own_names (names, table, format);
      if (parent != NULL)
        record_way (&self, ROWS, row, parent);
      for (guint i = 0; i < table->columns->len; i++)
        {
          const MrColumn *column = table->columns->pdata[i];
          g_autoptr (GArray) steps = parse_own (column, format);
          const MrShape *shape = steps != NULL ? mr_shape_find (row, steps) : NULL;

          if (shape != NULL && shape != row)
            record_way (&self, column->path, shape, row);
        }
    }
  if (known != NULL)
    keep_names (&self, known, format);
  else
    set_names (table, "expected", expected);
  g_ptr_array_sort (beside, compare_names);
  set_names (table, "beside", beside);
}

static Frequency
find_frequency (GHashTable *expected, const char *path)
{
  g_autofree char *often = g_strconcat (path, "?", NULL);

  if (g_hash_table_contains (expected, path))
    return ALWAYS;
  return g_hash_table_contains (expected, often) ? OFTEN : SELDOM;
}

/* Watches each of @steps from @node on, but for the first @n_above. */
static void
watch_way (MrShredTable *own, MrShredNode *node, const GArray *steps, guint n_above, Watch watch,
           GHashTable *names)
{
  for (guint s = 0; s < steps->len; s++)
    {
      const MrShredEdge *edge = &g_array_index (node->edges, MrShredEdge, 0);

      while (!mr_path_step_equal (&edge->step, &g_array_index (steps, MrPathStep, s)))
        edge++;
      if (s >= n_above && !g_str_equal (edge->step.local, MR_DOCUMENT_ITEM))
        {
          watch.is_in_list = watch.column == NULL && s > n_above;
          watch.parent = node;
          watch.node = edge->node;
          watch.name = edge->step.local;
          g_array_append_val (own->watches, watch);
          if (watch.frequency == ALWAYS && watch.column != NULL)
            g_hash_table_insert (names, dup_name (edge->step.local, edge->step.is_attribute),
                                 edge->node);
          if (node->familiar == NULL)
            node->familiar = g_hash_table_ref (names);
        }
      node = edge->node;
    }
}

static void
watch_rows (MrShredTable *own, const MrDatastore *table, MrDocumentFormat format, MrShredNode *top,
            Frequency frequency, GHashTable *names)
{
  g_autoptr (GArray) steps =
      mr_document_path_parse (mr_document_get_row_path (table, format), NULL, NULL);

  for (guint i = 0; i < table->columns->len; i++)
    {
      const MrColumn *link = table->columns->pdata[i];
      g_autoptr (GArray) above =
          link->required && link->path != NULL && g_str_has_prefix (link->path, MR_PATH_ID_OF)
              ? mr_document_path_parse (link->path + strlen (MR_PATH_ID_OF), NULL, NULL)
              : NULL;

      if (above != NULL)
        watch_way (own, top, steps, above->len, (Watch){ .frequency = frequency }, names);
    }
}

void
mr_expectation_watch (MrShredTable *own, const MrDatastore *table, MrDocumentFormat format,
                      MrShredNode *top)
{
  g_autoptr (GHashTable) expected = dup_name_set (mr_object_get (table, "expected"));
  g_autoptr (GHashTable) names = dup_name_set (mr_object_get (table, "beside"));

  if (g_hash_table_size (expected) == 0 || table->is_shaped)
    return;
  own->watches = g_array_new (FALSE, FALSE, sizeof (Watch));
  add_own_names (names, table, format);
  watch_rows (own, table, format, top, find_frequency (expected, ROWS), names);
  for (guint i = 0; i < own->fields->len; i++)
    {
      const MrShredField *field = own->fields->pdata[i];
      const MrColumn *column = field->column;
      const MrColumn *stored = mr_datastore_find_column (table, column->name);
      g_autoptr (GArray) steps = field->fill == MR_FILL_VALUE ? parse_own (column, format) : NULL;

      if (steps != NULL && field->fallback == NULL && stored != NULL
          && (stored->required || !stored->required_declared))
        watch_way (
            own, own->node, steps, 0,
            (Watch){ .column = column, .frequency = find_frequency (expected, column->path) },
            names);
    }
}

void
mr_expectation_note (MrShredNode *node, const MrNodeName *name, gint64 document)
{
  g_autofree char *marked = name->is_attribute ? dup_name (name->local, TRUE) : NULL;
  gpointer key, owner;

  if (g_hash_table_lookup_extended (node->familiar, marked != NULL ? marked : name->local, &key,
                                    &owner))
    {
      if (owner != key)
        ((MrShredNode *) owner)->strayed = document;
      return;
    }
  if (node->newcomer_document == document)
    return;
  g_free (node->newcomer);
  node->newcomer = g_utf8_make_valid (name->local, (gssize) MIN (strlen (name->local), 80));
  node->newcomer_document = document;
}

static gboolean
fail_missing (const MrShredTable *own, const Watch *watch, const char *newcomer, gboolean moved,
              GError **error)
{
  g_autofree char *cause =
      moved ? g_strdup_printf (_ ("the document has “%s” only in another place."), watch->name)
      : newcomer != NULL ? g_strdup_printf (
            _ ("the document has no “%s” anywhere, but a new “%s”."), watch->name, newcomer)
                         : g_strdup_printf (_ ("the document has no “%s” anywhere."), watch->name);

  if (watch->column == NULL)
    return mr_fail (error, MR_ERROR_DRIFT,
                    _ ("%s So “%s” would have no rows. If the sender has renamed or dropped them, "
                       "run “millrace reverse” and mend the mappings. If they may be missing, "
                       "unset the datastore’s property “expected”."),
                    cause, own->name);
  return mr_fail (error, MR_ERROR_DRIFT,
                  _ ("%s So column “%s” of “%s” would be NULL in every row. If the sender has "
                     "renamed or dropped it, run “millrace reverse” and mend the mappings. If it "
                     "may be missing, set the column’s property “required” to false."),
                  cause, watch->column->name, own->name);
}

gboolean
mr_expectation_check (const MrShredTable *own, gint64 document, gboolean is_message, GError **error)
{
  for (guint i = 0; own->watches != NULL && i < own->watches->len; i++)
    {
      const Watch *watch = &g_array_index (own->watches, Watch, i);
      const MrShredNode *parent = watch->parent;
      gboolean replaced = parent->newcomer_document == document;
      gboolean moved = watch->node->strayed == document;

      if (parent->document != document || watch->node->document == document
          || watch->node->announced == document || (watch->is_in_list && !replaced)
          || (is_message && !((replaced || moved) && watch->frequency == ALWAYS)))
        continue;
      /* One record may well have no children, and XML cannot show an empty list. */
      if (watch->column == NULL && !replaced && parent->count == 1)
        continue;
      if (parent->count >= enough_rows[watch->frequency][!replaced])
        return fail_missing (own, watch, replaced ? parent->newcomer : NULL, moved, error);
    }
  return TRUE;
}
