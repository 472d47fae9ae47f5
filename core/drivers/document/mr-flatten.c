#include "drivers/document/mr-flatten.h"

#include "base/mr-names.h"
#include "drivers/document/mr-expectation.h"
#include "drivers/document/mr-flat-columns.h"
#include "drivers/document/mr-shape-choice.h"

#define MAX_TABLES 500

typedef struct _Table Table;
struct _Table
{
  MrShape *shape;
  const Table *parent;
  const MrDatastore *known; /* (nullable) */
  MrDatastore *datastore;
  GPtrArray *values; /* MrShape */
  const char *id;    /* the name of its key column */
};

typedef struct
{
  MrDocumentFormat format;
  MrShape *top;
  GHashTable *known;     /* MrShape -> MrDatastore */
  GPtrArray *recursions; /* MrShape */
  GPtrArray *tables;
} Flattening;

static void
table_free (gpointer data)
{
  Table *self = data;

  g_clear_pointer (&self->datastore, mr_object_unref);
  g_ptr_array_unref (self->values);
  g_free (self);
}

/* Returns: (nullable): the name of the datastore whose rows hold those of @table. */
static const char *
get_parent_name (const MrDatastore *table)
{
  for (guint i = 0; i < table->references->len; i++)
    {
      const MrReference *reference = table->references->pdata[i];
      const MrColumn *column = mr_datastore_find_column (table, reference->columns[0]);

      if (column != NULL && mr_column_is_generated (column) && column->required)
        return reference->datastore;
    }
  return NULL;
}

GPtrArray *
mr_family_find (const MrDatastore *member, const GPtrArray *others)
{
  GPtrArray *family = g_ptr_array_new ();
  const MrDatastore *head = member;
  int index;

  for (guint n = 0;
       n < MR_DOCUMENT_MAX_DEPTH && get_parent_name (head) != NULL
       && (index = mr_name_find (others, mr_object_get_name, get_parent_name (head))) >= 0;
       n++)
    head = others->pdata[index];
  g_ptr_array_add (family, (gpointer) head);
  for (guint f = 0; f < family->len; f++)
    for (guint i = 0; i < others->len; i++)
      {
        const MrDatastore *other = others->pdata[i];

        if (g_strcmp0 (get_parent_name (other), mr_object_get_name (family->pdata[f])) == 0
            && mr_name_find (family, mr_object_get_name, other->object.name) < 0)
          g_ptr_array_add (
              family,
              (gpointer) (g_str_equal (other->object.name, member->object.name) ? member : other));
      }
  return family;
}

static void
list_recursions (MrShape *shape, GPtrArray *recursions)
{
  if (shape->outer != NULL)
    g_ptr_array_add (recursions, shape);
  for (guint i = 0; i < shape->children->len; i++)
    if (((MrShape *) shape->children->pdata[i])->wanted)
      list_recursions (shape->children->pdata[i], recursions);
}

static gboolean
recurs (const Flattening *self, const MrShape *shape)
{
  for (guint i = 0; i < self->recursions->len; i++)
    if (((MrShape *) self->recursions->pdata[i])->outer == shape)
      return TRUE;
  return FALSE;
}

static gboolean
is_within (const MrShape *shape, const MrShape *outer)
{
  while (shape != NULL && shape != outer)
    shape = shape->parent;
  return shape != NULL;
}

/* Sorts what lies below @shape, down to the next rows, into values and the nodes of those rows. */
static void
list_parts (const Flattening *self, MrShape *shape, GPtrArray *values, GPtrArray *rows)
{
  if (shape->has_value)
    g_ptr_array_add (values, shape);
  for (guint i = 0; !shape->is_whole && i < shape->children->len; i++)
    {
      MrShape *child = shape->children->pdata[i];

      if (!child->wanted || child->outer != NULL)
        continue;
      if (child->repeats || recurs (self, child)
          || (g_hash_table_contains (self->known, child) && !child->is_whole))
        g_ptr_array_add (rows, child);
      else
        list_parts (self, child, values, rows);
    }
}

static void
add_tables (Flattening *self, MrShape *shape, const Table *parent)
{
  g_autoptr (GPtrArray) rows = g_ptr_array_new ();
  Table *table = g_new0 (Table, 1);

  *table =
      (Table){ shape, parent, g_hash_table_lookup (self->known, shape), NULL, g_ptr_array_new () };
  g_ptr_array_add (self->tables, table);
  list_parts (self, shape, table->values, rows);
  for (guint i = 0; i < rows->len; i++)
    add_tables (self, rows->pdata[i], table);
}

/* A document that is only a list has no row of its own. */
static MrShape *
find_head (const Flattening *self)
{
  g_autoptr (GPtrArray) roots = g_ptr_array_new ();
  g_autoptr (GPtrArray) values = g_ptr_array_new ();
  g_autoptr (GPtrArray) rows = g_ptr_array_new ();
  MrShape *head = self->top;

  for (guint i = 0; self->format == MR_DOCUMENT_XML && i < head->children->len; i++)
    if (((MrShape *) head->children->pdata[i])->wanted)
      g_ptr_array_add (roots, head->children->pdata[i]);
  if (roots->len == 1)
    head = roots->pdata[0];
  /* With several roots, a document has only one of them. */
  for (guint i = 0; roots->len > 1 && i < roots->len; i++)
    ((MrShape *) roots->pdata[i])->required = FALSE;
  list_parts (self, head, values, rows);
  return values->len == 0 && rows->len == 1 && !recurs (self, head) ? rows->pdata[0] : head;
}

static gboolean
end_alike (const MrShape *a, const MrShape *b, guint n_steps)
{
  for (; n_steps > 0 && a->parent != NULL && b->parent != NULL;
       n_steps--, a = a->parent, b = b->parent)
    if (!mr_name_equal (a->step.local, b->step.local))
      return FALSE;
  return n_steps == 0;
}

/* The head's name, and as few of the last steps as tell the table from the others. */
static char *
dup_table_name (const Flattening *self, const Table *table, const GPtrArray *taken)
{
  const Table *head = self->tables->pdata[0];
  g_autoptr (GPtrArray) words = g_ptr_array_new_null_terminated (4, g_free, TRUE);
  g_autofree char *tail = NULL;
  g_autofree char *name = NULL;
  const MrShape *shape = table->shape;
  guint n_steps = mr_shape_has_elements (table->shape) || table->parent == head ? 1 : 2;

  for (guint i = 1; i < self->tables->len; i++)
    while (self->tables->pdata[i] != table
           && end_alike (shape, ((Table *) self->tables->pdata[i])->shape, n_steps))
      n_steps++;
  for (; n_steps > 0 && shape != head->shape; n_steps--, shape = shape->parent)
    g_ptr_array_insert (words, 0,
                        g_strdelimit (mr_shape_dup_word (shape, self->format), "./", '_'));
  tail = mr_words_join (words, MR_WORDS_MAX_NAME
                                   - (int) strlen (mr_datastore_get_short_name (head->datastore))
                                   - (int) strlen ("__id"));
  name = g_strconcat (head->datastore->object.name, "_", tail, NULL);
  return mr_name_make_unique (taken, mr_object_get_name, name);
}

static void
copy_property (MrDatastore *to, const MrDatastore *from, const char *name)
{
  mr_properties_set (to->object.properties, name, mr_object_get (from, name));
}

/* A row can be reached through each recursion to a node above it, or above another such. */
static char *
dup_recursion (const Flattening *self, const Table *table)
{
  g_autoptr (GPtrArray) reached = g_ptr_array_new ();
  g_autoptr (GPtrArray) texts = g_ptr_array_new_null_terminated (1, g_free, TRUE);

  g_ptr_array_add (reached, table->shape);
  for (guint r = 0; r < reached->len; r++)
    for (guint i = 0; i < self->recursions->len; i++)
      {
        MrShape *inner = self->recursions->pdata[i];
        g_autofree char *from = NULL;
        g_autofree char *to = NULL;

        if (!is_within (reached->pdata[r], inner->outer) || g_ptr_array_find (reached, inner, NULL))
          continue;
        g_ptr_array_add (reached, inner);
        from = mr_shape_dup_path (inner, NULL);
        to = mr_shape_dup_path (inner->outer, NULL);
        g_ptr_array_add (texts, g_strconcat (from, "=", to, NULL));
      }
  return texts->len > 0 ? mr_name_list_format ((const char *const *) texts->pdata) : NULL;
}

static gboolean
start_datastore (const Flattening *self, Table *table, GPtrArray *taken, GError **error)
{
  const Table *head = self->tables->pdata[0];
  g_autofree char *name = table->known == NULL ? dup_table_name (self, table, taken) : NULL;
  g_autofree char *path = mr_shape_dup_path (table->shape, NULL);
  g_autofree char *recursion = dup_recursion (self, table);
  MrDatastore *datastore =
      name != NULL ? mr_object_new (MR_OBJECT_DATASTORE, name) : mr_object_copy (table->known);

  table->datastore = datastore;
  g_ptr_array_add (taken, datastore);
  g_ptr_array_set_size (datastore->columns, 0);
  g_ptr_array_set_size (datastore->references, 0);
  mr_properties_set (datastore->object.properties, "key", NULL);
  mr_properties_set (datastore->object.properties, "path", path);
  mr_properties_set (datastore->object.properties, "recursion", recursion);
  if (table != head)
    {
      mr_properties_set (datastore->object.properties, "resource",
                         mr_datastore_get_resource (head->datastore));
      mr_properties_set (datastore->object.properties, "pick", NULL);
      copy_property (datastore, head->datastore, "schema");
      copy_property (datastore, head->datastore, "encoding");
      if (mr_datastore_rejects_bad_rows (head->datastore))
        copy_property (datastore, head->datastore, "bad-rows");
    }
  return mr_flat_columns_add (datastore, table->shape, table->values, self->format, table->known,
                              error);
}

/* Generated columns come first, in the order in which they are added. */
static MrColumn *
add_generated (Table *table, const char *name, const char *path, MrKind kind, gboolean required)
{
  GPtrArray *columns = table->datastore->columns;
  const MrColumn *old = mr_flat_columns_find (table->known, path);
  g_autofree char *unique =
      mr_name_make_unique (columns, mr_column_get_name, old != NULL ? old->name : name);
  MrColumn *column = mr_column_new (unique, mr_type_of (kind));
  guint index = 0;

  column->path = g_strdup (path);
  column->required = required;
  while (index < columns->len && mr_column_is_generated (columns->pdata[index]))
    index++;
  g_ptr_array_insert (columns, (int) index, column);
  return column;
}

static void
add_id (const Flattening *self, Table *table)
{
  const char *base = mr_datastore_get_short_name (table->datastore);
  g_autofree char *name = g_strconcat (base, "_id", NULL);
  g_autofree char *other = g_strconcat (base, "_row_id", NULL);
  g_autofree char *key = NULL;
  gboolean is_free = TRUE;

  for (guint i = 0; i < self->tables->len; i++)
    is_free &=
        mr_datastore_find_column (((Table *) self->tables->pdata[i])->datastore, name) == NULL;
  table->id = add_generated (table, is_free ? name : other, MR_PATH_ID, MR_KIND_TEXT, TRUE)->name;
  key = mr_name_list_format ((const char *[]){ table->id, NULL });
  mr_properties_set (table->datastore->object.properties, "key", key);
}

static void
add_link (Table *table, const Table *outer, gboolean required)
{
  g_autofree char *path =
      g_strconcat (MR_PATH_ID_OF, mr_object_get (outer->datastore, "path"), NULL);
  const MrColumn *column;

  if (mr_flat_columns_find (table->datastore, path) != NULL)
    return;
  column =
      add_generated (table, outer == table ? "parent_id" : outer->id, path, MR_KIND_TEXT, required);
  g_ptr_array_add (table->datastore->references,
                   mr_reference_new ((const char *[]){ column->name, NULL },
                                     outer->datastore->object.name,
                                     (const char *[]){ outer->id, NULL }));
}

/* Returns: the innermost table that holds @shape. */
static const Table *
find_holder (const Flattening *self, const MrShape *shape)
{
  guint i = self->tables->len - 1;

  while (i > 0 && !is_within (shape, ((Table *) self->tables->pdata[i])->shape))
    i--;
  return self->tables->pdata[i];
}

static void
add_links (const Flattening *self, Table *table)
{
  gboolean renamed = FALSE;

  if (table->parent != NULL)
    add_link (table, table->parent, TRUE);
  for (guint i = 0; i < self->recursions->len; i++)
    {
      const MrShape *inner = self->recursions->pdata[i];

      if (inner->outer != table->shape)
        continue;
      add_link (table, table, FALSE);
      add_link (table, find_holder (self, inner), FALSE);
      renamed |= !g_str_equal (inner->step.local, table->shape->step.local);
    }
  if (table->parent != NULL || recurs (self, table->shape))
    add_generated (table, "position", MR_PATH_POSITION, MR_KIND_INTEGER, TRUE);
  if (renamed)
    add_generated (table, "element", MR_PATH_NAME, MR_KIND_TEXT, TRUE);
}

static gboolean
plan_tables (Flattening *self, const GPtrArray *known, GError **error)
{
  const MrDatastore *head = known->pdata[0];
  MrShape *head_shape = NULL;

  list_recursions (self->top, self->recursions);
  for (guint i = 0; i < known->len; i++)
    {
      const char *path = mr_object_get (known->pdata[i], "path");
      MrShape *shape = path != NULL ? mr_shape_require (self->top, path, NULL, NULL) : NULL;

      if (shape == NULL || !shape->wanted || g_hash_table_contains (self->known, shape))
        continue;
      g_hash_table_insert (self->known, shape, known->pdata[i]);
      head_shape = i == 0 ? shape : head_shape;
    }
  if (head_shape == NULL)
    head_shape = find_head (self);
  g_hash_table_insert (self->known, head_shape, (gpointer) head);
  add_tables (self, head_shape, NULL);

  if (self->tables->len > MAX_TABLES)
    return mr_fail (
        error, MR_ERROR_LIMIT,
        _ ("The documents would make %u datastores, and the limit is %d. Pick the parts "
           "that you need with --path."),
        self->tables->len, MAX_TABLES);
  return self->tables->len > 1 || ((Table *) self->tables->pdata[0])->values->len > 0
         || recurs (self, head_shape)
         || mr_fail (
             error, MR_ERROR_INVALID,
             _ ("The documents hold no value from which to take a column. Add one that does."));
}

/* Its earlier events are not among the samples, but a replay must still take them. */
static gboolean
has_journal (const MrDatastore *head)
{
  return head->columns->len > 0
         && (mr_object_get (head, "format") != NULL
             || mr_properties_get_boolean (head->object.properties, "drop-folder"));
}

GPtrArray *
mr_flatten (MrShape *top, MrDocumentFormat format, const GPtrArray *known, const GPtrArray *others,
            GPtrArray *warnings, GError **error)
{
  const char *pick = mr_object_get (known->pdata[0], "pick");
  g_auto (GStrv) paths = mr_name_list_parse (pick != NULL ? pick : "");
  g_autoptr (GHashTable) by_shape = g_hash_table_new (NULL, NULL);
  g_autoptr (GPtrArray) recursions = g_ptr_array_new ();
  g_autoptr (GPtrArray) tables = g_ptr_array_new_with_free_func (table_free);
  g_autoptr (GPtrArray) taken = g_ptr_array_new ();
  Flattening self = { format, top, by_shape, recursions, tables };
  GPtrArray *family;

  if (!mr_shape_choose (top, (const char *const *) paths, warnings, error)
      || !plan_tables (&self, known, error))
    return NULL;
  g_ptr_array_extend (taken, (GPtrArray *) others, NULL, NULL);
  for (guint i = 0; i < tables->len; i++)
    if (!start_datastore (&self, tables->pdata[i], taken, error))
      return NULL;
  for (guint i = 0; (tables->len > 1 || recursions->len > 0) && i < tables->len; i++)
    add_id (&self, tables->pdata[i]);

  family = g_ptr_array_new_with_free_func (mr_object_unref);
  for (guint i = 0; i < tables->len; i++)
    {
      Table *table = tables->pdata[i];
      const MrDatastore *before = table->known != NULL ? table->known : table->datastore;

      add_links (&self, table);
      mr_expectation_record (table->datastore, has_journal (known->pdata[0]) ? before : NULL,
                             format, table->shape,
                             table->parent != NULL ? table->parent->shape : NULL);
      g_ptr_array_add (family, mr_object_ref (table->datastore));
    }
  return family;
}
