#include "shell/mr-outline.h"

#include "km/mr-module.h"

/* A connection or group with more than this starts collapsed, so that it hides nothing else. */
#define FEW_CHILDREN 30

struct _MrOutline
{
  GListStore *store;
  GPtrArray *items;     /* what @store holds */
  GHashTable *expanded; /* key -> what the user chose */
  GPtrArray *built_in;  /* MrModule */
  guint first_match;

  /* During an update. */
  GHashTable *old; /* key -> MrOutlineItem */
  GStrv words;
};

static guint item_changed;

G_DEFINE_FINAL_TYPE (MrOutlineItem, mr_outline_item, G_TYPE_OBJECT)

static void
mr_outline_item_finalize (GObject *object)
{
  g_free (MR_OUTLINE_ITEM (object)->key);
  g_free (MR_OUTLINE_ITEM (object)->name);
  G_OBJECT_CLASS (mr_outline_item_parent_class)->finalize (object);
}

static void
mr_outline_item_class_init (MrOutlineItemClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = mr_outline_item_finalize;
  item_changed = g_signal_new ("changed", MR_TYPE_OUTLINE_ITEM, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                               NULL, G_TYPE_NONE, 0);
}

static void
mr_outline_item_init (MrOutlineItem *self)
{
}

MrOutline *
mr_outline_new (void)
{
  MrOutline *self = g_new0 (MrOutline, 1);

  self->store = g_list_store_new (MR_TYPE_OUTLINE_ITEM);
  self->items = g_ptr_array_new_with_free_func (g_object_unref);
  self->expanded = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  self->built_in = mr_module_list_built_in ();
  return self;
}

void
mr_outline_free (MrOutline *self)
{
  g_object_unref (self->store);
  g_ptr_array_unref (self->items);
  g_hash_table_unref (self->expanded);
  g_ptr_array_unref (self->built_in);
  g_free (self);
}

GListModel *
mr_outline_get_items (MrOutline *self)
{
  return G_LIST_MODEL (self->store);
}

static gboolean
matches (MrOutline *self, const char *name)
{
  g_autofree char *folded = self->words[0] != NULL ? g_utf8_casefold (name, -1) : NULL;

  for (guint i = 0; self->words[i] != NULL; i++)
    if (strstr (folded, self->words[i]) == NULL)
      return FALSE;
  return TRUE;
}

static MrOutlineItem *
add_item (MrOutline *self, MrOutlineRole role, MrObjectKind kind, const char *name, guint depth)
{
  g_autofree char *key = g_strdup_printf ("%d %d %u %s", role, kind, depth, name);
  MrOutlineItem *item = g_hash_table_lookup (self->old, key);

  if (item != NULL)
    g_object_ref (item);
  else
    {
      item = g_object_new (MR_TYPE_OUTLINE_ITEM, NULL);
      item->role = role;
      item->kind = kind;
      item->key = g_steal_pointer (&key);
      item->name = g_strdup (name);
      item->title = item->name + (kind == MR_OBJECT_DATASTORE ? strcspn (name, ".") + 1 : 0);
      item->depth = depth;
    }
  g_ptr_array_add (self->items, item);
  return item;
}

static void
note_match (MrOutline *self)
{
  self->first_match = MIN (self->first_match, self->items->len - 1);
}

static void
add_leaf (MrOutline *self, MrObjectKind kind, const char *name, guint depth, gconstpointer object)
{
  MrOutlineItem *item = add_item (self, MR_OUTLINE_OBJECT, kind, name, depth);
  gboolean reusable = kind == MR_OBJECT_MAPPING && mr_mapping_is_reusable (object);

  note_match (self);
  if (item->built_in == (object == NULL) && item->reusable == reusable)
    return;
  item->built_in = object == NULL;
  item->reusable = reusable;
  g_signal_emit (item, item_changed, 0);
}

/* Returns: whether the children of @item are to be listed. */
static gboolean
open_parent (MrOutline *self, MrOutlineItem *item, guint children, gboolean at_first)
{
  gpointer chosen;
  gboolean expanded = at_first;

  if (self->words[0] != NULL)
    expanded = TRUE;
  else if (g_hash_table_lookup_extended (self->expanded, item->key, NULL, &chosen))
    expanded = GPOINTER_TO_INT (chosen);
  if (item->children != children || item->expanded != expanded)
    {
      item->children = children;
      item->expanded = expanded;
      g_signal_emit (item, item_changed, 0);
    }
  return expanded;
}

/* Lists those of @objects (nullable) that match, or all of them. */
static void
add_leaves (MrOutline *self, const GPtrArray *objects, guint depth, gboolean all)
{
  for (guint i = 0; objects != NULL && i < objects->len; i++)
    {
      const MrObject *object = objects->pdata[i];

      if (all || matches (self, object->name))
        add_leaf (self, object->kind, object->name, depth, object);
    }
}

/* Removes the parent at @position again if a search left nothing below it. */
static void
drop_if_bare (MrOutline *self, guint position)
{
  if (self->words[0] != NULL && self->items->len == position + 1)
    g_ptr_array_remove_index (self->items, position);
}

static void
add_family (MrOutline *self, MrOutlineRole role, MrObjectKind kind, const char *name,
            const GPtrArray *children)
{
  guint position = self->items->len, count = children != NULL ? children->len : 0;
  MrOutlineItem *item = add_item (self, role, kind, name, 1);
  gboolean found = matches (self, name);

  if (found && role == MR_OUTLINE_OBJECT)
    note_match (self);
  if (open_parent (self, item, count, count <= FEW_CHILDREN))
    add_leaves (self, children, 2, found);
  if (!found)
    drop_if_bare (self, position);
}

static int
compare_names (gconstpointer a, gconstpointer b, gpointer unused)
{
  int order = g_ascii_strcasecmp (a, b);

  return order != 0 ? order : strcmp (a, b);
}

static int
compare_objects (gconstpointer a, gconstpointer b)
{
  return compare_names ((*(MrObject *const *) a)->name, (*(MrObject *const *) b)->name, NULL);
}

/* Returns: (transfer full): a parent's name -> its objects of @kind; "" has those without one. */
static GTree *
sort_by_parent (const MrProject *project, MrObjectKind kind)
{
  GTree *parents =
      g_tree_new_full (compare_names, NULL, g_free, (GDestroyNotify) g_ptr_array_unref);
  g_autoptr (GPtrArray) objects = g_ptr_array_new ();

  g_ptr_array_extend (objects, (GPtrArray *) mr_project_list (project, kind), NULL, NULL);
  g_ptr_array_sort (objects, compare_objects);
  for (guint i = 0; i < objects->len; i++)
    {
      const char *group =
          kind == MR_OBJECT_MAPPING ? mr_object_get (objects->pdata[i], "group") : NULL;
      g_autofree char *parent = kind == MR_OBJECT_DATASTORE
                                    ? mr_datastore_dup_connection (objects->pdata[i])
                                    : g_strdup (group != NULL ? group : "");
      GPtrArray *children = g_tree_lookup (parents, parent);

      if (children == NULL)
        g_tree_insert (parents, g_steal_pointer (&parent), children = g_ptr_array_new ());
      g_ptr_array_add (children, objects->pdata[i]);
    }
  return parents;
}

static void
add_connections (MrOutline *self, const MrProject *project, const GPtrArray *connections)
{
  g_autoptr (GTree) datastores = sort_by_parent (project, MR_OBJECT_DATASTORE);

  for (guint i = 0; connections != NULL && i < connections->len; i++)
    {
      const char *name = mr_object_get_name (connections->pdata[i]);

      add_family (self, MR_OUTLINE_OBJECT, MR_OBJECT_CONNECTION, name,
                  g_tree_lookup (datastores, name));
    }
}

static gboolean
add_group (gpointer name, gpointer mappings, gpointer self)
{
  if (*(char *) name != '\0')
    add_family (self, MR_OUTLINE_GROUP, MR_OBJECT_MAPPING, name, mappings);
  return FALSE;
}

static void
add_built_in (MrOutline *self, const MrProject *project)
{
  for (guint i = 0; i < self->built_in->len; i++)
    {
      const MrModule *module = self->built_in->pdata[i];

      if (mr_project_get (project, MR_OBJECT_MODULE, module->path) == NULL
          && matches (self, module->path))
        add_leaf (self, MR_OBJECT_MODULE, module->path, 1, NULL);
    }
}

static void
add_section (MrOutline *self, const MrProject *project, MrObjectKind kind, const char *title)
{
  g_autoptr (GTree) parents = NULL;
  guint position = self->items->len, count = mr_project_list (project, kind)->len;
  MrOutlineItem *item = add_item (self, MR_OUTLINE_SECTION, kind, title, 0);

  if (!open_parent (self, item, count + (kind == MR_OBJECT_MODULE ? self->built_in->len : 0),
                    kind != MR_OBJECT_MODULE || count > 0))
    return;
  parents = sort_by_parent (project, kind);
  g_tree_foreach (parents, add_group, self);
  if (kind == MR_OBJECT_CONNECTION)
    add_connections (self, project, g_tree_lookup (parents, ""));
  else
    add_leaves (self, g_tree_lookup (parents, ""), 1, FALSE);
  if (kind == MR_OBJECT_MODULE)
    add_built_in (self, project);
  drop_if_bare (self, position);
}

/* Replaces only the rows between the first and last difference, which keeps the scroll position. */
static void
splice (MrOutline *self, const GPtrArray *old)
{
  const GPtrArray *new = self->items;
  guint shorter = MIN (old->len, new->len), head = 0, tail = 0;

  while (head < shorter && old->pdata[head] == new->pdata[head])
    head++;
  while (head + tail < shorter
         && old->pdata[old->len - tail - 1] == new->pdata[new->len - tail - 1])
    tail++;
  if (head < MAX (old->len, new->len))
    g_list_store_splice (self->store, head, old->len - head - tail, new->pdata + head,
                         new->len - head - tail);
}

static GStrv
split_words (const char *search)
{
  g_autofree char *folded = g_strstrip (g_utf8_casefold (search, -1));

  return g_strsplit (folded, " ", -1);
}

void
mr_outline_update (MrOutline *self, const MrProject *project, const char *search)
{
  g_autoptr (GPtrArray) old = self->items;

  self->items = g_ptr_array_new_with_free_func (g_object_unref);
  self->words = split_words (search);
  self->first_match = GTK_INVALID_LIST_POSITION;
  self->old = g_hash_table_new (g_str_hash, g_str_equal);
  for (guint i = 0; i < old->len; i++)
    g_hash_table_insert (self->old, MR_OUTLINE_ITEM (old->pdata[i])->key, old->pdata[i]);

  add_section (self, project, MR_OBJECT_CONNECTION, _ ("Connections"));
  add_section (self, project, MR_OBJECT_MAPPING, _ ("Mappings"));
  if (mr_project_list (project, MR_OBJECT_TEST)->len > 0)
    add_section (self, project, MR_OBJECT_TEST, _ ("Tests"));
  if (mr_project_list (project, MR_OBJECT_CONTROL)->len > 0)
    add_section (self, project, MR_OBJECT_CONTROL, _ ("Controls"));
  if (mr_project_list (project, MR_OBJECT_WORKFLOW)->len > 0)
    add_section (self, project, MR_OBJECT_WORKFLOW, _ ("Workflows"));
  if (mr_project_list (project, MR_OBJECT_CONDITION)->len > 0)
    add_section (self, project, MR_OBJECT_CONDITION, _ ("Conditions"));
  if (mr_project_list (project, MR_OBJECT_ACTION)->len > 0)
    add_section (self, project, MR_OBJECT_ACTION, _ ("Actions"));
  add_section (self, project, MR_OBJECT_VARIABLE, _ ("Variables"));
  add_section (self, project, MR_OBJECT_MODULE, _ ("Modules"));

  g_clear_pointer (&self->old, g_hash_table_unref);
  g_clear_pointer (&self->words, g_strfreev);
  splice (self, old);
}

void
mr_outline_set_expanded (MrOutline *self, const MrOutlineItem *item, gboolean expanded)
{
  g_hash_table_insert (self->expanded, g_strdup (item->key), GINT_TO_POINTER (expanded));
}

guint
mr_outline_get_first_match (MrOutline *self)
{
  return self->first_match;
}

guint
mr_outline_locate (MrOutline *self, MrObjectKind kind, const char *name)
{
  for (guint i = 0; i < self->items->len; i++)
    {
      const MrOutlineItem *item = self->items->pdata[i];

      if (item->role == MR_OUTLINE_OBJECT && item->kind == kind && g_str_equal (item->name, name))
        return i;
    }
  return GTK_INVALID_LIST_POSITION;
}
