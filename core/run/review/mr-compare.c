#include "run/review/mr-compare.h"

#include "model/mr-diagram.h"
#include "run/review/mr-parts.h"
#include "run/review/mr-renames.h"
#include "store/mr-object-xml.h"

/* Longer values go beneath their sentence. */
#define MAX_INLINE 60

const char *
mr_fate_get_name (MrFate fate)
{
  static const char *const names[] = { "same", "added", "removed", "renamed", "changed" };

  return names[fate];
}

static void
alteration_free (gpointer data)
{
  MrAlteration *self = data;

  g_free (self->part);
  g_free (self->item);
  g_free (self->property);
  g_free (self->sentence);
  g_free (self->before);
  g_free (self->after);
  g_free (self);
}

void
mr_comparison_free (MrComparison *self)
{
  g_free (self->name);
  g_free (self->former);
  g_clear_pointer (&self->before, mr_object_unref);
  g_clear_pointer (&self->after, mr_object_unref);
  g_ptr_array_unref (self->alterations);
  g_free (self);
}

/* Takes @sentence. @where may be NULL. */
static MrAlteration *
add (MrComparison *self, MrFate fate, const MrWhere *where, const char *before, const char *after,
     char *sentence)
{
  MrAlteration *alteration = g_new0 (MrAlteration, 1);

  alteration->fate = fate;
  alteration->sentence = sentence;
  alteration->before = g_strdup (before);
  alteration->after = g_strdup (after);
  for (; where != NULL && where->parent != NULL; where = where->parent)
    {
      g_free (alteration->item);
      alteration->item = alteration->part;
      alteration->part = g_strdup (mr_element_get_identity (where->element));
    }
  g_ptr_array_add (self->alterations, alteration);
  return alteration;
}

static const char *
name_join (const char *type)
{
  static const char *const names[][2] = {
    { "inner", N_ ("an inner join") }, { "left", N_ ("a left join") },
    { "right", N_ ("a right join") },  { "full", N_ ("a full join") },
    { "cross", N_ ("a cross join") },  { "semi", N_ ("a semi join") },
    { "anti", N_ ("an anti join") },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    if (g_strcmp0 (names[i][0], type) == 0)
      return _ (names[i][1]);
  return type;
}

static gboolean
fits_inline (const char *value)
{
  return value == NULL || (strlen (value) <= MAX_INLINE && strchr (value, '\n') == NULL);
}

static char *
phrase_value (const char *subject, const MrPropertySpec *spec, const char *before,
              const char *after)
{
  if (spec != NULL ? spec->kind == MR_PROPERTY_BOOLEAN
                   : g_strcmp0 (before != NULL ? before : after, "true") == 0)
    return g_strdup_printf (
        g_strcmp0 (after, "true") == 0 ? _ ("%s is now on") : _ ("%s is now off"), subject);
  if (before == NULL)
    return g_strdup_printf (_ ("%s is now %s"), subject, after);
  if (after == NULL)
    return g_strdup_printf (_ ("%s is now unset, and was %s"), subject, before);
  return g_strdup_printf (_ ("%s is now %s, and was %s"), subject, after, before);
}

/* Of the attribute @name, or with NULL of the text. */
static void
compare_values (MrComparison *self, const MrWhere *where, const char *name, const char *before,
                const char *after)
{
  const MrPropertySpec *spec = mr_where_find_spec (where, name);
  gboolean is_join_type = mr_element_is (where->element, "join") && g_strcmp0 (name, "type") == 0;
  g_autofree char *subject = NULL;
  MrAlteration *alteration;
  gboolean quotes;

  if (g_strcmp0 (before, after) == 0)
    return;
  if (spec != NULL)
    {
      before = before != NULL ? before : spec->fallback;
      after = after != NULL ? after : spec->fallback;
    }
  quotes = name == NULL || (spec != NULL && mr_property_is_code (spec)) || !fits_inline (before)
           || !fits_inline (after);
  subject = is_join_type ? mr_where_describe (where) : mr_where_describe_property (where, name);
  alteration =
      add (self, MR_FATE_CHANGED, where, before, after,
           quotes         ? g_strdup_printf (_ ("%s has changed"), subject)
           : is_join_type ? phrase_value (subject, spec, name_join (before), name_join (after))
                          : phrase_value (subject, spec, before, after));
  alteration->property = g_strdup (spec != NULL ? spec->name : name);
  alteration->quotes = quotes;
  alteration->cosmetic = g_strcmp0 (name, "description") == 0 || g_strcmp0 (name, "formerly") == 0;
}

/* Either may be NULL. */
static void
note_whole (MrComparison *self, const MrWhere *where, const MrPart *before, const MrPart *after)
{
  g_autofree char *subject = mr_where_describe (where);
  g_autofree char *was = mr_part_summarize (before);
  g_autofree char *is = mr_part_summarize (after);
  MrFate fate = before == NULL ? MR_FATE_ADDED : after == NULL ? MR_FATE_REMOVED : MR_FATE_CHANGED;
  gboolean named = mr_element_get_identity (where->element) != NULL;
  MrAlteration *alteration = add (self, named ? fate : MR_FATE_CHANGED, where, was, is,
                                  g_strdup_printf (fate == MR_FATE_ADDED     ? _ ("%s is new")
                                                   : fate == MR_FATE_REMOVED ? _ ("%s is removed")
                                                                             : _ ("%s has changed"),
                                                   subject));

  alteration->property = named ? NULL : g_strdup (where->element->name);
  alteration->quotes = TRUE;
}

static MrAlteration *
note_rename (MrComparison *self, const MrWhere *where, const char *before, const char *after)
{
  g_autofree char *subject = mr_where_describe (where);

  return add (self, MR_FATE_RENAMED, where, before, after,
              g_strdup_printf (_ ("%s is renamed from “%s” to “%s”"), subject, before, after));
}

/* Returns: (nullable): the part at the same place in @before, if it differs only in its name. */
static const MrPart *
find_renamed (const MrParts *before, const MrParts *after, guint index)
{
  const MrElement *element = mr_part_get_first (after->list->pdata[index]);
  const MrPart *part = index < before->list->len ? before->list->pdata[index] : NULL;

  return part != NULL && mr_parts_find (after, part) == NULL
                 && mr_element_get (element, "name") != NULL
                 && mr_element_get (mr_part_get_first (part), "name") != NULL
                 && mr_element_equal (mr_part_get_first (part), element, "name")
             ? part
             : NULL;
}

static void compare_elements (MrComparison *self, const MrWhere *where, const MrElement *before);

static void
compare_children (MrComparison *self, const MrWhere *where, const MrElement *old_element)
{
  g_autoptr (MrParts) before = mr_parts_new (old_element);
  g_autoptr (MrParts) after = mr_parts_new (where->element);
  g_autoptr (GHashTable) renamed = g_hash_table_new (NULL, NULL);
  gboolean is_graph = where->parent == NULL && self->kind == MR_OBJECT_MAPPING;

  for (guint i = 0; i < after->list->len; i++)
    {
      const MrPart *part = after->list->pdata[i];
      const MrPart *was = mr_parts_find (before, part);
      MrWhere inner = { where, where->object, mr_part_get_first (part) };

      if (mr_part_equal (was, part))
        continue;
      if (was == NULL && (was = find_renamed (before, after, i)) != NULL)
        {
          g_hash_table_add (renamed, (gpointer) was);
          note_rename (self, &inner, mr_element_get (mr_part_get_first (was), "name"),
                       mr_element_get (inner.element, "name"));
        }
      else if (was != NULL && was->elements->len == 1 && part->elements->len == 1
               && (mr_element_get_identity (inner.element) != NULL
                   || inner.element->children != NULL))
        compare_elements (self, &inner, mr_part_get_first (was));
      else
        note_whole (self, &inner, was, part);
    }
  for (guint i = 0; i < before->list->len; i++)
    {
      const MrPart *was = before->list->pdata[i];

      if (mr_parts_find (after, was) == NULL && !g_hash_table_contains (renamed, was))
        note_whole (self, &(MrWhere){ where, self->before, mr_part_get_first (was) }, was, NULL);
    }

  /* The order of components means nothing, but for that of a reusable mapping's arguments. */
  if (!mr_parts_agree_on_order (before, after, is_graph ? "input" : NULL))
    {
      g_autofree char *subject = mr_where_describe (where);

      add (self, MR_FATE_CHANGED, where, NULL, NULL,
           g_strdup_printf (is_graph ? _ ("the inputs of %s are in another order")
                            : self->kind == MR_OBJECT_WORKFLOW
                                ? _ ("the steps of %s are listed in another order")
                                : _ ("the columns of %s are in another order"),
                            subject));
    }
}

static void
compare_elements (MrComparison *self, const MrWhere *where, const MrElement *before)
{
  const MrElement *after = where->element;
  g_autoptr (GPtrArray) names = mr_elements_list_attributes (before, after);

  for (guint i = 0; i < names->len; i++)
    if (self->former == NULL || where->parent != NULL
        || !(g_str_equal (names->pdata[i], "name") || g_str_equal (names->pdata[i], "formerly")))
      compare_values (self, where, names->pdata[i], mr_element_get (before, names->pdata[i]),
                      mr_element_get (after, names->pdata[i]));
  compare_values (self, where, NULL, mr_element_get_value (before), mr_element_get_value (after));
  compare_children (self, where, before);
}

/* Notes the renamed components, and gives them their new names in the old version. */
static void
follow_components (MrComparison *self, const MrWhere *root)
{
  g_autoptr (MrMapping) before = (MrMapping *) g_steal_pointer (&self->before);
  g_autoptr (GHashTable) renames = mr_mapping_find_renames (before, (MrMapping *) self->after);

  self->before = (MrObject *) mr_mapping_dup_renamed (before, renames);
  for (guint i = 0; i < before->components->len; i++)
    {
      const MrComponent *component = before->components->pdata[i];
      const char *name = g_hash_table_lookup (renames, component->name);
      MrAlteration *alteration;

      if (name == NULL)
        continue;
      alteration = add (self, MR_FATE_RENAMED, root, component->name, name,
                        g_strdup_printf (_ ("the %s “%s” is renamed to “%s”"),
                                         _ (mr_component_kind_get_spec (component->kind)->name),
                                         component->name, name));
      alteration->part = g_strdup (name);
      alteration->cosmetic = TRUE;
    }
}

static char *
summarize (const MrObject *object)
{
  const MrElement *root = NULL;
  g_autoptr (MrXmlTree) tree = object != NULL ? mr_object_to_tree (object, &root) : NULL;

  if (object == NULL)
    return NULL;
  return tree != NULL ? mr_element_summarize (root) : mr_object_to_xml (object);
}

static void
note_object (MrComparison *self)
{
  g_autofree char *before = summarize (self->before);
  g_autofree char *after = summarize (self->after);
  MrFate fate = before == NULL ? MR_FATE_ADDED : after == NULL ? MR_FATE_REMOVED : MR_FATE_CHANGED;

  add (self, fate, NULL, before, after,
       g_strdup_printf (fate == MR_FATE_ADDED     ? _ ("the %s is new")
                        : fate == MR_FATE_REMOVED ? _ ("the %s is removed")
                                                  : _ ("the %s has changed"),
                        _ (mr_object_kind_get_name (self->kind))))
      ->quotes = TRUE;
}

static void
compare_versions (MrComparison *self)
{
  MrWhere root = { .object = self->after };
  g_autoptr (MrXmlTree) after = mr_object_to_tree (self->after, &root.element);
  g_autoptr (MrXmlTree) before = NULL;
  const MrElement *old_root = NULL;

  if (self->kind == MR_OBJECT_MAPPING)
    follow_components (self, &root);
  before = mr_object_to_tree (self->before, &old_root);
  if (before != NULL && after != NULL)
    compare_elements (self, &root, old_root);
  else
    note_object (self);
}

static gboolean
is_written_alike (const MrObject *before, const MrObject *after)
{
  g_autofree char *was = before != NULL && before != after ? mr_object_to_xml (before) : NULL;
  g_autofree char *is = after != NULL && before != after ? mr_object_to_xml (after) : NULL;

  return g_strcmp0 (was, is) == 0;
}

static MrComparison *
compare (const MrObject *before, const MrObject *after, const char *former)
{
  const MrObject *either = after != NULL ? after : before;
  gboolean alike = is_written_alike (before, after);
  g_autoptr (MrComparison) self = NULL;

  if (either == NULL || (alike && former == NULL))
    return NULL;
  self = g_new0 (MrComparison, 1);
  self->kind = either->kind;
  self->name = g_strdup (either->name);
  self->former = g_strdup (former);
  self->before = before != NULL ? mr_object_ref (before) : NULL;
  self->after = after != NULL ? mr_object_ref (after) : NULL;
  self->alterations = g_ptr_array_new_with_free_func (alteration_free);
  self->fate = before == NULL   ? MR_FATE_ADDED
               : after == NULL  ? MR_FATE_REMOVED
               : former != NULL ? MR_FATE_RENAMED
                                : MR_FATE_CHANGED;
  if (former != NULL)
    add (self, MR_FATE_RENAMED, NULL, former, self->name,
         g_strdup_printf (_ ("the %s is renamed from “%s”"),
                          _ (mr_object_kind_get_name (self->kind)), former))
        ->cosmetic = TRUE;
  if (before == NULL || after == NULL)
    note_object (self);
  else if (!alike)
    compare_versions (self);
  return self->alterations->len > 0 ? g_steal_pointer (&self) : NULL;
}

MrComparison *
mr_compare_objects (gconstpointer before, gconstpointer after)
{
  gboolean renamed = before != NULL && after != NULL
                     && !g_str_equal (mr_object_get_name (before), mr_object_get_name (after));

  return compare (before, after, renamed ? mr_object_get_name (before) : NULL);
}

GPtrArray *
mr_compare_projects (const MrProject *before, const MrProject *after)
{
  GPtrArray *all = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_comparison_free);
  g_autoptr (GHashTable) former = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  g_autoptr (MrProject) renamed = mr_project_dup_renamed (before, after, former);
  g_autoptr (GArray) changes = mr_project_diff (renamed, after);

  for (guint i = 0; i < changes->len; i++)
    {
      const MrChange *change = &g_array_index (changes, MrChange, i);
      MrComparison *comparison =
          compare (change->before, change->after, g_hash_table_lookup (former, change->after));

      if (comparison != NULL)
        g_ptr_array_add (all, comparison);
    }
  return all;
}

const MrComparison *
mr_comparisons_find (const GPtrArray *comparisons, MrObjectKind kind, const char *name)
{
  for (guint i = 0; i < comparisons->len; i++)
    {
      const MrComparison *comparison = comparisons->pdata[i];

      if (comparison->kind == kind && g_str_equal (comparison->name, name))
        return comparison;
    }
  return NULL;
}

MrFate
mr_comparison_get_fate (const MrComparison *self, const char *part, const char *item)
{
  MrFate fate = MR_FATE_SAME;

  if (self == NULL)
    return MR_FATE_SAME;
  if (self->fate == MR_FATE_ADDED || self->fate == MR_FATE_REMOVED)
    return self->fate;
  for (guint i = 0; i < self->alterations->len; i++)
    {
      const MrAlteration *one = self->alterations->pdata[i];

      if (g_strcmp0 (one->part, part) != 0)
        continue;
      if (one->item == NULL && (one->fate == MR_FATE_ADDED || one->fate == MR_FATE_REMOVED))
        return one->fate;
      if (g_strcmp0 (one->item, item) == 0)
        fate = MAX (fate, one->fate);
      else if (item == NULL)
        fate = MR_FATE_CHANGED;
    }
  return fate;
}

/* Returns: the new name of the component @name, or with a @part of that one's column. */
static const char *
follow_rename (const MrComparison *self, const char *part, const char *name)
{
  for (guint i = 0; i < self->alterations->len; i++)
    {
      const MrAlteration *one = self->alterations->pdata[i];

      if (one->fate == MR_FATE_RENAMED && one->part != NULL && g_strcmp0 (one->before, name) == 0
          && (part == NULL ? one->item == NULL
                           : one->item != NULL && g_str_equal (one->part, part)))
        return one->after;
    }
  return name;
}

static MrMark
choose_mark (MrFate fate, gboolean as_it_was)
{
  if (fate == MR_FATE_ADDED || fate == MR_FATE_REMOVED)
    return as_it_was ? MR_MARK_REMOVED : MR_MARK_ADDED;
  return fate == MR_FATE_SAME ? MR_MARK_NONE : MR_MARK_CHANGED;
}

void
mr_comparison_mark (const MrComparison *self, MrDiagram *diagram, gboolean as_it_was)
{
  const GPtrArray *cards = mr_diagram_get_cards (diagram);

  for (guint i = 0; i < cards->len; i++)
    {
      MrCard *card = cards->pdata[i];
      const char *part = as_it_was ? follow_rename (self, NULL, card->name) : card->name;

      card->mark = choose_mark (mr_comparison_get_fate (self, part, NULL), as_it_was);
      for (guint j = 0; card->mark == MR_MARK_CHANGED && j < card->columns->len; j++)
        {
          MrCardColumn *column = card->columns->pdata[j];
          const char *item = as_it_was ? follow_rename (self, part, column->name) : column->name;

          column->mark = choose_mark (mr_comparison_get_fate (self, part, item), as_it_was);
        }
    }
}

MrMapping *
mr_comparison_dup_overlay (const MrComparison *self)
{
  const MrMapping *before = (const MrMapping *) self->before;
  MrMapping *overlay = mr_object_copy (self->after != NULL ? self->after : self->before);

  for (guint i = 0; before != NULL && i < before->components->len; i++)
    if (mr_mapping_find (overlay, mr_component_get_name (before->components->pdata[i])) == NULL)
      {
        MrComponent *lost = mr_component_copy (before->components->pdata[i]);

        /* Another may have taken its place. */
        lost->placed = FALSE;
        g_ptr_array_add (overlay->components, lost);
      }
  return overlay;
}
